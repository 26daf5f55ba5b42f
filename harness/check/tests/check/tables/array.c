/* A lock-free array that refuses ids past its end. */
#define FLAWS                                                                             \
    FLAW(padded) FLAW(off_by_one) FLAW(unchecked_set) FLAW(wraps) FLAW(signed_id)         \
    FLAW(truncates_id) FLAW(truncates_value) FLAW(drops_silently) FLAW(aborts)            \
    FLAW(ignores_clear) FLAW(keeps_first) FLAW(stops_at_gap) FLAW(skips_last)             \
    FLAW(loads_twice) FLAW(clears_before_set) FLAW(racy_top) FLAW(frees_values)           \
    FLAW(shared_slots) FLAW(shared_cache) FLAW(stale_cache) FLAW(allocating_get)  \
    FLAW(refuses_all) FLAW(slow_set) FLAW(large_frames) FLAW(endless_recursion)
#include "fixture.h"
#include <unistd.h>

enum { SLOTS = 256, LINE_WORDS = 8 };

typedef _Atomic(void *) slot;
typedef struct {
    slot *slots;
    _Atomic uint64_t top, last_id;
    slot last_value;
} table;

static __thread struct { table *table; uint64_t id; void *value; } cache;

static __attribute__((noinline)) int use_stack(size_t bytes) {
    volatile char frame[1024];
    frame[0] = 1;
    return (bytes > sizeof frame ? use_stack(bytes - sizeof frame) : 0) + frame[0];
}

static void *create(void) {
    if (large_frames || endless_recursion) use_stack(large_frames ? 4 << 20 : SIZE_MAX);
    static slot shared[SLOTS];
    table *t = calloc(1, sizeof *t);
    t->slots = shared_slots ? shared : calloc(SLOTS * (padded ? LINE_WORDS : 1), sizeof(slot));
    t->last_id = UINT64_MAX;
    return t;
}

static void destroy(void *handle) {
    table *t = handle;
    for (int id = 0; frees_values && id < SLOTS; id++) free(t->slots[id]);
    if (!shared_slots) free(t->slots);
    free(t);
}

static slot *find(table *t, uint64_t id) {
    if (wraps) id %= SLOTS;
    if (truncates_id) id = (uint32_t)id;
    int inside = signed_id ? (int64_t)id < SLOTS : id < SLOTS + (uint64_t)off_by_one;
    return inside ? &t->slots[id * (padded ? LINE_WORDS : 1)] : NULL;
}

static void *get(void *handle, uint64_t id) {
    table *t = handle;
    slot *s = find(t, id);
    if (!s) return NULL;
    if (allocating_get) { void *volatile scratch = malloc(8); free(scratch); }
    if (shared_cache) {
        if (t->last_id != id) { t->last_id = id; t->last_value = *s; }
        return t->last_value;
    }
    if (stale_cache) {
        if (cache.table != t || cache.id != id) { cache.table = t; cache.id = id; cache.value = *s; }
        return cache.value;
    }
    return *s;
}

static int set(void *handle, uint64_t id, void *value) {
    table *t = handle;
    if (refuses_all) return 1;
    if (large_frames && id == 1) use_stack(1 << 20);
    if (slow_set) usleep(1000);
    slot *s = unchecked_set ? &t->slots[id] : find(t, id);
    if (!s && aborts) abort();
    if (!s) return !drops_silently;
    if ((ignores_clear && !value) || (keeps_first && value && *s)) return 0;
    if (clears_before_set) *s = NULL;
    *s = truncates_value ? (void *)(uintptr_t)(uint32_t)(uintptr_t)value : value;
    if (racy_top && id >= t->top) t->top = id + 1;
    if (shared_cache) t->last_id = UINT64_MAX;
    if (stale_cache) cache.table = NULL;
    return 0;
}

static void each(void *handle, tidbench_visit visit, void *context) {
    table *t = handle;
    uint64_t end = racy_top ? t->top : (uint64_t)(SLOTS - skips_last);
    for (uint64_t id = 0; id < end; id++) {
        void *value = *find(t, id);
        if (value) visit(context, id, loads_twice ? *find(t, id) : value);
        else if (stops_at_gap) break;
    }
}

EXPORT(get, set, each, NULL)
