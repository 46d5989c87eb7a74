/* Finds chosen members of JSON objects. It takes only what formats/json/documents.py would. */
#ifndef MEMBERS_H
#define MEMBERS_H

#include "../column.h"

/* Mirrored in formats/json/members.py. A whole number has up to 19 digits, and no sign. */
enum { ABSENT_MEMBER = 1, STRING_MEMBER = 2, WHOLE_MEMBER = 4, OBJECT_MEMBER = 8, OTHER_MEMBER = 16 };

/* Writes where each name's value is in each document, a name after another, and the kinds that each name has.
   Returns false if a document is no valid object, or is unusual: it is nested deeply, or has a lone surrogate,
   a very long number or an escape in the name of one of its own members. */
bool find_members(Column documents, Column names, Bounds *values, uint8_t *kinds);

/* Of strings that it has found. They need no more room than they have now. */
void unescape_strings(Column strings, Writing *out);

#endif
