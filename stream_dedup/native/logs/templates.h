/* Log lines without what varies. sketch/reference/log_templates.py is the definition. */
#ifndef TEMPLATES_H
#define TEMPLATES_H

#include "cues.h"

/* Writes the templates one after another to `out`, and where each ends to `ends`. */
Status write_templates(const CueEntry *table, bool keeps_names, const Utf8 *lines, size_t count, Scratch *out, size_t *ends);

#endif
