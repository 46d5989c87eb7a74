/* Keys of a post without what may be its decoration. sketch/reference/cores.py is the definition. */
#ifndef CORES_H
#define CORES_H

#include "scan.h"

void find_cores(const Token *tokens, size_t count, uint64_t seed, uint64_t keys[CORE_KEYS]);

#endif
