/* A lock-free table for ids below 2^22: chunks of slots, each made when it is first needed. */
#include <stdatomic.h>
#include <stdlib.h>
#include <tidbench.h>

enum { SLOTS = 1024, CHUNKS = 4096 };

typedef _Atomic(void *) slot;
typedef _Atomic(slot *) chunk;

static void *create(void) { return calloc(CHUNKS, sizeof(chunk)); }

static void destroy(void *table) {
    chunk *chunks = table;
    for (int at = 0; at < CHUNKS; at++) free(chunks[at]);
    free(chunks);
}

static void *get(void *table, uint64_t id) {
    chunk *chunks = table;
    slot *slots = id / SLOTS < CHUNKS ? chunks[id / SLOTS] : NULL;
    return slots ? slots[id % SLOTS] : NULL;
}

static int set(void *table, uint64_t id, void *value) {
    chunk *chunks = table;
    if (id / SLOTS >= CHUNKS) return 1;
    slot *slots = chunks[id / SLOTS];
    if (!slots) {
        slot *ours = calloc(SLOTS, sizeof(slot));
        if (!ours) return 1;
        /* A failed exchange leaves the winner's chunk in `slots`. */
        if (atomic_compare_exchange_strong(&chunks[id / SLOTS], &slots, ours)) slots = ours;
        else free(ours);
    }
    atomic_store_explicit(&slots[id % SLOTS], value, memory_order_release);
    return 0;
}

static void each(void *table, tidbench_visit visit, void *context) {
    chunk *chunks = table;
    for (uint64_t at = 0; at < CHUNKS; at++) {
        slot *slots = chunks[at];
        for (uint64_t low = 0; slots && low < SLOTS; low++) {
            void *value = slots[low];
            if (value) visit(context, at * SLOTS + low, value);
        }
    }
}

const tidbench_table *tidbench_plugin(void) {
    static const tidbench_table table = {
        .abi = TIDBENCH_ABI, .name = "c-chunks",
        .create = create, .destroy = destroy, .get = get, .set = set, .each = each,
    };
    return &table;
}
