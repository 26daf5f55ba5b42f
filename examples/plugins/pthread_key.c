/* Plain pthread keys: a key for each table, which holds a pointer to the thread's slot.
 *
 * The key has no destructor, so a slot stays until its table is destroyed. With one, `destroy` would
 * race a thread's exit: deleting a key does not wait for a destructor that has already started. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <tidbench.h>

typedef struct slot { _Alignas(64) void *value; struct slot *next; } slot;
typedef struct { pthread_key_t key; _Atomic(slot *) slots; } table;

static void *create(void) {
    table *t = calloc(1, sizeof *t);
    /* A process has PTHREAD_KEYS_MAX keys, which is 1,024 in glibc. */
    if (!t || pthread_key_create(&t->key, NULL)) abort();
    return t;
}

static void destroy(void *self) {
    table *t = self;
    pthread_key_delete(t->key);
    for (slot *s = t->slots, *next; s; s = next) {
        next = s->next;
        free(s);
    }
    free(t);
}

static void **own(void *self) {
    table *t = self;
    slot *s = pthread_getspecific(t->key);
    if (s) return &s->value;
    if (!(s = aligned_alloc(_Alignof(slot), sizeof *s))) return NULL;
    *s = (slot){.next = t->slots};
    while (!atomic_compare_exchange_weak(&t->slots, &s->next, s)) {}
    return pthread_setspecific(t->key, s) ? NULL : &s->value;
}

const tidbench_table *tidbench_plugin(void) {
    static const tidbench_table plugin = {
        .abi = TIDBENCH_ABI, .name = "pthread-key", .create = create, .destroy = destroy, .own = own,
    };
    return &plugin;
}
