/* An open-addressed map for any id, under a mutex, a read-write lock or a spin lock. */
#define FLAWS                                                                             \
    FLAW(rwlock) FLAW(spinlock) FLAW(breaks_chains) FLAW(reserves_an_id) FLAW(short_keys) \
    FLAW(unlocks_to_visit) FLAW(unlocked_get) FLAW(set_shares_lock) FLAW(rehash_drops_one) \
    FLAW(short_count) FLAW(never_unlocks) FLAW(spins_for_ever)
#include "fixture.h"
#include <sched.h>

typedef struct { uint64_t id; void *value; } entry;
typedef struct {
    entry *entries;
    size_t size, count;
    pthread_mutex_t mutex;
    pthread_rwlock_t rw;
    atomic_int busy;
} table;

static void lock(table *t, int writing) {
    if (rwlock || set_shares_lock) (writing && rwlock ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&t->rw);
    else if (spinlock || spins_for_ever) while (atomic_exchange(&t->busy, 1)) {}
    else pthread_mutex_lock(&t->mutex);
}

static void unlock(table *t) {
    if (never_unlocks || spins_for_ever) return;
    if (rwlock || set_shares_lock) pthread_rwlock_unlock(&t->rw);
    else if (spinlock) t->busy = 0;
    else pthread_mutex_unlock(&t->mutex);
}

static void *create(void) {
    table *t = calloc(1, sizeof *t);
    t->entries = calloc(t->size = 16, sizeof(entry));
    pthread_mutex_init(&t->mutex, NULL);
    pthread_rwlock_init(&t->rw, NULL);
    return t;
}

static void destroy(void *handle) {
    free(((table *)handle)->entries);
    free(handle);
}

static size_t home(table *t, uint64_t id) {
    id = (id ^ id >> 32) * 0x9e3779b97f4a7c15;
    return (id ^ id >> 32) & (t->size - 1);
}

static entry *find(table *t, uint64_t id) {
    size_t at = home(t, id);
    while (t->entries[at].value && t->entries[at].id != id) at = (at + 1) & (t->size - 1);
    return &t->entries[at];
}

static uint64_t key(uint64_t id) { return short_keys ? id << 16 >> 16 : id; }

static void *get(void *handle, uint64_t id) {
    if (reserves_an_id && id == UINT64_MAX) return NULL;
    if (!unlocked_get) lock(handle, 0);
    void *value = find(handle, key(id))->value;
    if (!unlocked_get) unlock(handle);
    return value;
}

static void grow(table *t) {
    entry *old = t->entries;
    size_t size = t->size;
    t->entries = calloc(t->size *= 2, sizeof(entry));
    for (size_t at = rehash_drops_one; at < size; at++)
        if (old[at].value) *find(t, old[at].id) = old[at];
    free(old);
}

static void remove_entry(table *t, entry *e) {
    e->value = NULL;
    t->count--;
    size_t mask = t->size - 1;
    for (size_t at = (e - t->entries + 1) & mask; !breaks_chains && t->entries[at].value; at = (at + 1) & mask) {
        entry moved = t->entries[at];
        t->entries[at].value = NULL;
        *find(t, moved.id) = moved;
    }
}

static int set(void *handle, uint64_t id, void *value) {
    table *t = handle;
    lock(t, 1);
    entry *e = find(t, key(id));
    if (value) {
        t->count += !e->value;
        *e = (entry){key(id), value};
        if (4 * t->count > 3 * t->size) grow(t);
    } else if (e->value) {
        remove_entry(t, e);
    }
    unlock(t);
    return 0;
}

static void each(void *handle, tidbench_visit visit, void *context) {
    table *t = handle;
    lock(t, 0);
    for (size_t at = 0; at < t->size && (!short_count || (uint16_t)t->count); at++) {
        entry e = t->entries[at];
        if (!e.value) continue;
        if (unlocks_to_visit) unlock(t);
        visit(context, e.id, e.value);
        if (unlocks_to_visit) lock(t, 0);
    }
    unlock(t);
}

EXPORT(get, set, each, NULL)
