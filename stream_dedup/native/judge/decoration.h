/* What may stand around a text and say nothing. engine/reference/decoration.py is the definition. */
#ifndef DECORATION_H
#define DECORATION_H

#include "stretch.h"

typedef enum { AN_ORNAMENT, A_LABEL, A_PUBLISHER, A_COMMENT, A_NAME, CONTENT } Part;

Part part_at_start(Stretch s);
Part part_at_end(Stretch s);
bool is_aside(Stretch s);
bool is_brief(Stretch s);
bool has_fact(Stretch s);

#endif
