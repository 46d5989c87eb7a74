/* The rule for a long text. engine/reference/pages.py is the definition. */
#ifndef PAGES_H
#define PAGES_H

#include "alignment.h"

enum { LONG_RUN = 32, RUN = 6 };

bool changes_page(Pair *pair);
bool changes_prints(const Reading *new, const Reading *old);

#endif
