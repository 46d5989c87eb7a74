/* A first look over a JSON document, for what a decoder that skips members would miss. */
#ifndef SCREEN_H
#define SCREEN_H

#include "../common.h"

typedef struct {
    size_t brackets; /* that open, in strings too */
    bool is_utf8;
} Screening;

Screening screen(const uint8_t *bytes, size_t length);

#endif
