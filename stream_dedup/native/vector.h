/* Compiles a loop twice, and picks AVX2 or the portable form when it is called. */
#ifndef VECTOR_H
#define VECTOR_H

#include "common.h"

extern bool use_avx2;

#define VECTOR_LOOP static inline __attribute__((always_inline)) void

#if defined(__x86_64__)
#define HAS_AVX2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#define AVX2 __attribute__((target("avx2,bmi,bmi2")))
#else
#define HAS_AVX2() false
#define AVX2
#endif

/* Defines `name` from the VECTOR_LOOP called `name_loop`. */
#define DISPATCHED(name, parameters, arguments)                        \
    AVX2 static void name##_avx2 parameters { name##_loop arguments; } \
    static void name parameters {                                      \
        if (use_avx2) name##_avx2 arguments;                           \
        else name##_loop arguments;                                    \
    }

#endif
