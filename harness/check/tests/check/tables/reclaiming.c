/* A vector whose readers take no lock, and whose old buffers are freed once no reader can be in them.
 * Readers announce the buffer that they use. With `epochs` they count themselves into an epoch instead,
 * and with `gate` they wait on a condition variable while the vector grows. */
#define FLAWS                                                                              \
    FLAW(epochs) FLAW(gate) FLAW(no_validation) FLAW(stale_epoch) FLAW(wakes_one)          \
    FLAW(bounded_wait) FLAW(keeps_mappings) FLAW(cached_by_address)
#include "fixture.h"
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LIMIT = 1 << 17, READERS = 8 };

typedef struct { size_t size; _Atomic(void *) slots[]; } buffer;
typedef struct {
    _Atomic(buffer *) now, announced[READERS];
    atomic_int taken[READERS], inside[2];
    atomic_uint epoch, writes;
    pthread_mutex_t lock, gate_lock;
    pthread_cond_t open;
    int growing, readers;
    void *mapping;
} table;

static __thread struct { table *table; unsigned writes; uint64_t id; void *value; } last;

static buffer *new_buffer(size_t size) {
    buffer *b = calloc(1, sizeof *b + size * sizeof b->slots[0]);
    b->size = size;
    return b;
}

static void *create(void) {
    table *t = calloc(1, sizeof *t);
    t->now = new_buffer(32);
    return t;
}

static void destroy(void *self) {
    table *t = self;
    free(t->now);
    free(t);
}

static void *look(buffer *b, uint64_t id) { return id < b->size ? b->slots[id] : NULL; }

static void *get_in_epoch(table *t, uint64_t id) {
    for (;;) {
        unsigned epoch = t->epoch;
        t->inside[epoch % 2]++;
        int is_current = stale_epoch || t->epoch == epoch;
        void *value = is_current ? look(t->now, id) : NULL;
        t->inside[epoch % 2]--;
        if (is_current) return value;
    }
}

static void *get_through_gate(table *t, uint64_t id) {
    pthread_mutex_lock(&t->gate_lock);
    while (t->growing) pthread_cond_wait(&t->open, &t->gate_lock);
    t->readers++;
    pthread_mutex_unlock(&t->gate_lock);
    void *value = look(t->now, id);
    pthread_mutex_lock(&t->gate_lock);
    if (!--t->readers && t->growing) pthread_cond_broadcast(&t->open);
    pthread_mutex_unlock(&t->gate_lock);
    return value;
}

static void *get(void *self, uint64_t id) {
    table *t = self;
    if (epochs || stale_epoch) return get_in_epoch(t, id);
    if (gate || wakes_one) return get_through_gate(t, id);
    unsigned writes = t->writes, me = 0;
    if (cached_by_address && last.table == t && last.writes == writes && last.id == id) return last.value;
    while (atomic_exchange(&t->taken[me], 1)) me = (me + 1) % READERS;
    buffer *b;
    do t->announced[me] = b = t->now;
    while (!no_validation && t->now != b);
    void *value = look(b, id);
    t->announced[me] = NULL;
    t->taken[me] = 0;
    if (cached_by_address) last = (__typeof__(last)){t, writes, id, value};
    return value;
}

static void wait_for_readers(table *t, buffer *old) {
    unsigned epoch = t->epoch++;
    while (t->inside[epoch % 2]) sched_yield();
    for (int reader = 0, tries = 0; reader < READERS; reader++)
        while (t->announced[reader] == old && !(bounded_wait && ++tries > 50)) usleep(100);
    pthread_mutex_lock(&t->gate_lock);
    t->growing = 1;
    while (t->readers) pthread_cond_wait(&t->open, &t->gate_lock);
    pthread_mutex_unlock(&t->gate_lock);
    free(old);
    pthread_mutex_lock(&t->gate_lock);
    t->growing = 0;
    (wakes_one ? pthread_cond_signal : pthread_cond_broadcast)(&t->open);
    pthread_mutex_unlock(&t->gate_lock);
}

static int set(void *self, uint64_t id, void *value) {
    table *t = self;
    if (id >= LIMIT) return 1;
    pthread_mutex_lock(&t->lock);
    buffer *old = t->now;
    if (id >= old->size) {
        size_t size = old->size;
        while (size <= id) size *= 2;
        buffer *grown = new_buffer(size);
        for (size_t at = 0; at < old->size; at++) atomic_init(&grown->slots[at], old->slots[at]);
        t->now = grown;
        wait_for_readers(t, old);
        if (keeps_mappings && !t->mapping) {
            t->mapping = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            *(size_t *)t->mapping = size;
        }
    }
    buffer *b = t->now;
    b->slots[id] = value;
    t->writes++;
    pthread_mutex_unlock(&t->lock);
    return 0;
}

static void each(void *self, tidbench_visit visit, void *context) {
    table *t = self;
    pthread_mutex_lock(&t->lock);
    buffer *b = t->now;
    for (size_t id = 0; id < b->size; id++)
        if (b->slots[id]) visit(context, id, b->slots[id]);
    pthread_mutex_unlock(&t->lock);
}

EXPORT(get, set, each, NULL)
