/* A correct list of nodes that are published by a fence and a relaxed exchange, which ThreadSanitizer
 * alone would report. -DOVERRUN makes `set` write past a static array, which only AddressSanitizer sees. */
#include <stdatomic.h>
#include <stdlib.h>
#include <tidbench.h>

enum { CHAINS = 1024, TALLIES = 8 };

typedef struct node { uint64_t id; struct node *next; _Atomic(void *) value; } node;
typedef _Atomic(node *) chain;

atomic_int tallies[TALLIES];

static void *create(void) { return calloc(CHAINS, sizeof(chain)); }

static node *first(chain *c) {
    node *n = atomic_load_explicit(c, memory_order_relaxed);
    atomic_thread_fence(memory_order_acquire);
    return n;
}

static void destroy(void *self) {
    for (int at = 0; at < CHAINS; at++)
        for (node *n = first((chain *)self + at), *next; n; n = next) next = n->next, free(n);
    free(self);
}

static node *find(chain *chains, uint64_t id) {
    node *n = first(&chains[id % CHAINS]);
    while (n && n->id != id) n = n->next;
    return n;
}

static void *get(void *self, uint64_t id) {
    node *n = find(self, id);
    return n ? n->value : NULL;
}

static int set(void *self, uint64_t id, void *value) {
#ifdef OVERRUN
    tallies[id % (TALLIES + 1)]++;
#endif
    chain *c = (chain *)self + id % CHAINS;
    node *n = find(self, id), *head;
    if (n) return n->value = value, 0;
    if (!(n = calloc(1, sizeof *n))) return 1;
    n->id = id;
    atomic_init(&n->value, value);
    do {
        n->next = head = first(c);
        atomic_thread_fence(memory_order_release);
    } while (!atomic_compare_exchange_weak_explicit(c, &head, n, memory_order_relaxed, memory_order_relaxed));
    return 0;
}

static void each(void *self, tidbench_visit visit, void *context) {
    for (int at = 0; at < CHAINS; at++)
        for (node *n = first((chain *)self + at); n; n = n->next) {
            void *value = n->value;
            if (value) visit(context, n->id, value);
        }
}

const tidbench_table *tidbench_plugin(void) {
    static const tidbench_table plugin = {
        .abi = 1, .name = "fenced", .create = create, .destroy = destroy, .get = get, .set = set, .each = each,
    };
    return &plugin;
}
