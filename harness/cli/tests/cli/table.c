/* An array of 8192 ids, with a switch for each way in which the tests need it to differ. */
#include "tidbench.h"
#include <stdlib.h>
#include <unistd.h>

enum { IDS = 8192 };

#ifndef NAME
#define NAME "array"
#endif
#ifndef SPARE_PER_ID
#define SPARE_PER_ID 0
#endif
#ifndef ON_GET
#define ON_GET
#endif
#ifndef ON_SET
#define ON_SET
#endif
#ifndef ON_CREATE
#define ON_CREATE
#endif
#ifndef OWN_ONLY
#define OWN_ONLY 0
#endif
#ifndef ON_LOAD
#define ON_LOAD
#endif

static void *create(void) {
    ON_CREATE;
    return calloc(IDS, sizeof(void *) + SPARE_PER_ID);
}

static void *get(void *table, uint64_t id) {
    ON_GET;
    return id < IDS ? __atomic_load_n((void **)table + id, __ATOMIC_ACQUIRE) : NULL;
}

static int set(void *table, uint64_t id, void *value) {
    ON_SET;
    if (id < IDS) __atomic_store_n((void **)table + id, value, __ATOMIC_RELEASE);
    return id >= IDS;
}

static void each(void *table, tidbench_visit visit, void *context) {
    for (uint64_t id = 0; id < IDS; id++) {
        void *value = __atomic_load_n((void **)table + id, __ATOMIC_ACQUIRE);
        if (value) visit(context, id, value);
    }
}

static void **own(void *table) {
    static uint64_t threads;
    static _Thread_local uint64_t number;
    if (!number) number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
    return number < IDS ? (void **)table + number : NULL;
}

const tidbench_table *tidbench_plugin(void) {
    static const tidbench_table table = {TIDBENCH_ABI, NAME, create, free, get, set, each, NULL};
    static const tidbench_table own_only = {TIDBENCH_ABI, NAME, create, free, .own = own};
    ON_LOAD;
    return OWN_ONLY ? &own_only : &table;
}
