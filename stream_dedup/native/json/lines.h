/* Splits a block of JSON Lines, if each line looks like an object with members. */
#ifndef LINES_H
#define LINES_H

#include "../column.h"

/* Returns the number of lines, or 0 unless each starts with {" and ends with }. */
size_t find_objects(const uint8_t *bytes, size_t length, Bounds *lines, size_t capacity);

#endif
