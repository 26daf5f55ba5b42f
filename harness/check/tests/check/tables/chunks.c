/* A lock-free table of chunks that are made on demand, for ids below 2^22. */
#define FLAWS FLAW(plain_install) FLAW(clears_late) FLAW(frees_empty) FLAW(short_index) FLAW(relative_ids)
#include "fixture.h"

enum { CHUNK = 2048, CHUNKS = 2048 };

typedef struct { _Atomic(void *) slots[CHUNK]; atomic_int used; } chunk;
typedef _Atomic(chunk *) table;

static void *create(void) { return calloc(CHUNKS, sizeof(table)); }

static void destroy(void *handle) {
    for (int at = 0; at < CHUNKS; at++) free(((table *)handle)[at]);
    free(handle);
}

static table *find(table *t, uint64_t id) {
    return id < CHUNK * CHUNKS ? &t[(short_index ? (uint16_t)id : id) / CHUNK] : NULL;
}

static void *get(void *handle, uint64_t id) {
    table *place = find(handle, id);
    chunk *c = place ? *place : NULL;
    return c ? c->slots[id % CHUNK] : NULL;
}

static int set(void *handle, uint64_t id, void *value) {
    table *place = find(handle, id);
    if (!place) return 1;
    chunk *c = *place;
    if (!c) {
        chunk *fresh = calloc(1, sizeof *fresh);
        if (plain_install) *place = c = fresh;
        else if (atomic_compare_exchange_strong(place, &c, fresh)) c = fresh;
        else free(fresh);
        if (clears_late && c == fresh) memset(c, 0, sizeof *c);
    }
    void *old = atomic_exchange(&c->slots[id % CHUNK], value);
    if (frees_empty && (c->used += !!value - !!old) == 0) free(atomic_exchange(place, NULL));
    return 0;
}

static void each(void *handle, tidbench_visit visit, void *context) {
    for (uint64_t at = 0; at < CHUNKS; at++) {
        chunk *c = ((table *)handle)[at];
        for (uint64_t low = 0; c && low < CHUNK; low++) {
            void *value = c->slots[low];
            if (value) visit(context, relative_ids ? low : at * CHUNK + low, value);
        }
    }
}

EXPORT(get, set, each, NULL)
