/* A vector that doubles under a mutex. Readers take no lock, and old buffers are kept for them. */
#define FLAWS                                                                             \
    FLAW(blocks_signals) FLAW(frees_old) FLAW(unlocked_set) FLAW(unlocked_clear)          \
    FLAW(size_first) FLAW(publishes_early) FLAW(no_recheck) FLAW(no_memset)               \
    FLAW(endless_doubling) FLAW(keeps_lock) FLAW(doubles_once) FLAW(short_size)           \
    FLAW(each_frees_old) FLAW(sleeps_to_grow)
#include "fixture.h"
#include <unistd.h>

enum { FIRST_SIZE = 4096, MOST_BUFFERS = 64 };
#define LIMIT (UINT64_C(1) << 23)

typedef _Atomic(void *) slot;
typedef struct {
    _Atomic(slot *) slots;
    _Atomic uint64_t size;
    pthread_mutex_t lock;
    int retired;
    void *old[MOST_BUFFERS];
} table;

static void *create(void) {
    table *t = calloc(1, sizeof *t);
    t->slots = calloc(t->size = FIRST_SIZE, sizeof(slot));
    pthread_mutex_init(&t->lock, NULL);
    return t;
}

static void destroy(void *handle) {
    table *t = handle;
    while (t->retired) free(t->old[--t->retired]);
    free(t->slots);
    free(t);
}

static void *get(void *handle, uint64_t id) {
    table *t = handle;
    if (each_frees_old) pthread_mutex_lock(&t->lock);
    void *value = id < t->size ? t->slots[id] : NULL;
    if (each_frees_old) pthread_mutex_unlock(&t->lock);
    return value;
}

static int grow(table *t, uint64_t id, uint64_t old_size) {
    volatile uint64_t size = 2 * old_size;
    while (size <= id && !doubles_once && (endless_doubling || size < LIMIT)) size *= 2;
    if (id >= LIMIT) return 1;
    slot *old = t->slots, *slots = no_memset ? malloc(size * sizeof(slot)) : calloc(size, sizeof(slot));
    if (!slots) return 1;
    if (sleeps_to_grow) usleep(1000);
    if (size_first) t->size = size;
    if (publishes_early) t->slots = slots;
    memcpy(slots, old, (short_size ? (uint16_t)old_size : old_size) * sizeof(slot));
    t->slots = slots;
    t->size = size;
    if (frees_old || each_frees_old) free(old);
    else t->old[t->retired++] = old;
    return 0;
}

static int set(void *handle, uint64_t id, void *value) {
    table *t = handle;
    uint64_t seen = t->size;
    if (id < seen && (unlocked_set || (unlocked_clear && !value))) {
        t->slots[id] = value;
        return 0;
    }
    sigset_t all, before;
    if (blocks_signals) { sigfillset(&all); pthread_sigmask(SIG_BLOCK, &all, &before); }
    pthread_mutex_lock(&t->lock);
    uint64_t size = no_recheck ? seen : t->size;
    int refused = id >= size && grow(t, id, size);
    if (!refused) t->slots[id] = value;
    if (!(refused && keeps_lock)) pthread_mutex_unlock(&t->lock);
    if (blocks_signals) pthread_sigmask(SIG_SETMASK, &before, NULL);
    return refused;
}

static void each(void *handle, tidbench_visit visit, void *context) {
    table *t = handle;
    uint64_t size = t->size;
    slot *slots = t->slots;
    for (uint64_t id = 0; id < size; id++) {
        void *value = slots[id];
        if (value) visit(context, id, value);
    }
}

EXPORT(get, set, each, NULL)
