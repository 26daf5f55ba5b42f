/* What the test tables share. Each is correct unless TIDBENCH_FLAW names one of its flaws. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tidbench.h>

static const char *flaw = "";

/* Each FLAW(name) in a table's list becomes a flag of that name. */
#define FLAW(name) static int name;
FLAWS
#undef FLAW

__attribute__((constructor)) static void pick_flaw(void) {
    if (getenv("TIDBENCH_FLAW")) flaw = getenv("TIDBENCH_FLAW");
    int known = !*flaw;
#define FLAW(name) known |= name = !strcmp(flaw, #name);
    FLAWS
    if (!known) abort();
}

#define EXPORT(...)                                                          \
    const tidbench_table *tidbench_plugin(void) {                            \
        static const tidbench_table table = {TIDBENCH_ABI, "fixture", create, \
                                             destroy, __VA_ARGS__};          \
        return &table;                                                       \
    }
