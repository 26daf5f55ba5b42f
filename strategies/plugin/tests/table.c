/* A small table that aborts if the header's rule is broken. -D switches change what it exports. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <tidbench.h>

enum { IDS = 64, SLOTS = 2 * IDS };

typedef struct {
    _Atomic(void *) slots[SLOTS];
    atomic_int setting[IDS];
} table;

static void *create(void) { return calloc(1, sizeof(table)); }
static void *get(void *t, uint64_t id) { return id < IDS ? ((table *)t)->slots[id] : NULL; }

static int set(void *handle, uint64_t id, void *value) {
    table *t = handle;
    if (id >= IDS) return 1;
    if (t->setting[id]++) abort();
    sched_yield();
    t->slots[id] = value;
    t->setting[id]--;
    return 0;
}

#ifndef VISITED
#define VISITED IDS
#endif

static void each(void *t, tidbench_visit visit, void *context) {
    for (int id = 0; id < VISITED; id++) {
        void *value = ((table *)t)->slots[id];
        if (value) visit(context, id, value);
    }
}

static void **own(void *t) {
    static atomic_int threads = IDS;
    static _Thread_local int slot;
    if (!slot) slot = threads++;
    return (void **)&((table *)t)->slots[slot];
}

#ifndef EDIT
#define EDIT
#endif

void undefined(void);

const tidbench_table *tidbench_plugin(void) {
    static tidbench_table t = {TIDBENCH_ABI, "small", create, free, get, set, each, own};
    EDIT;
    return &t;
}
