/* sketch/reference/look_alikes.py is the definition. */
#ifndef LOOK_ALIKES_H
#define LOOK_ALIKES_H

#include "shapes.h"

/* Turns each look-alike into its Latin twin if it is a disguise, and else into a plain letter. */
void unmask(Text text);

#endif
