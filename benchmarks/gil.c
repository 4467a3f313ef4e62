// Preloaded for pipeline.py: adds up the CPU time that libraries spend without the GIL.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

_Atomic long free_ns;
static __thread long since;

static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

void *PyEval_SaveThread(void) {
    static void *(*real)(void);
    if (!real) real = dlsym(RTLD_NEXT, "PyEval_SaveThread");
    since = now();
    return real();
}

void PyEval_RestoreThread(void *state) {
    static void (*real)(void *);
    if (!real) real = dlsym(RTLD_NEXT, "PyEval_RestoreThread");
    real(state);
    if (since) free_ns += now() - since;
    since = 0;
}
