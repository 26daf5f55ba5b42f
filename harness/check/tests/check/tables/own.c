/* Own slots only: a pthread key finds the thread's slot, which is reused once it has exited. */
#define FLAWS                                                                             \
    FLAW(packed) FLAW(never_reuses) FLAW(keeps_value) FLAW(keeps_pointer) FLAW(wraps)     \
    FLAW(unlocked) FLAW(keeps_key) FLAW(one_slot) FLAW(exit_races_destroy)
#include "fixture.h"

enum { SLOTS = 8192, WRAP = 1024, LINE = 64 };

typedef struct table table;
typedef struct slot { void *value; table *table; struct slot *next_free; } slot;
struct table {
    pthread_key_t key;
    pthread_mutex_t lock;
    slot *free;
    volatile size_t used;
    char *slots;
    table *next;
};

static __thread slot *remembered;

/* Deleting a key does not wait for its destructor, so that must ask whether its table is still there. */
static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;
static table *tables;

static int is_alive(slot *s) {
    table *t = tables;
    while (t && (size_t)((char *)s - t->slots) >= SLOTS * LINE) t = t->next;
    return t || keeps_key || exit_races_destroy;
}

static void give_back(void *pointer) {
    slot *s = pointer;
    if (never_reuses || wraps) return;
    pthread_mutex_lock(&tables_lock);
    if (is_alive(s)) {
        pthread_mutex_lock(&s->table->lock);
        s->next_free = s->table->free;
        s->table->free = s;
        pthread_mutex_unlock(&s->table->lock);
    }
    pthread_mutex_unlock(&tables_lock);
}

static size_t spacing(void) { return packed ? sizeof(slot) : LINE; }

static void *create(void) {
    table *t = calloc(1, sizeof *t);
    t->slots = aligned_alloc(LINE, SLOTS * LINE);
    pthread_mutex_init(&t->lock, NULL);
    if (pthread_key_create(&t->key, give_back)) abort();
    pthread_mutex_lock(&tables_lock);
    t->next = tables;
    tables = t;
    pthread_mutex_unlock(&tables_lock);
    return t;
}

static void destroy(void *handle) {
    table *t = handle;
    if (!keeps_key) pthread_key_delete(t->key);
    pthread_mutex_lock(&tables_lock);
    table **link = &tables;
    while (*link != t) link = &(*link)->next;
    *link = t->next;
    pthread_mutex_unlock(&tables_lock);
    free(t->slots);
    free(t);
}

static void **own(void *handle) {
    static __thread void *only;
    if (one_slot) return &only;
    table *t = handle;
    slot *s = pthread_getspecific(t->key);
    if (s) return &s->value;
    if (keeps_pointer && remembered && remembered->table == t) return &remembered->value;
    if (!unlocked) pthread_mutex_lock(&t->lock);
    if ((s = t->free)) {
        t->free = s->next_free;
        if (!keeps_value) s->value = NULL;
    } else if (t->used < SLOTS) {
        size_t at = t->used++;
        s = (slot *)(t->slots + (wraps ? at % WRAP : at) * spacing());
        if (never_reuses) s = malloc(sizeof *s);
        *s = (slot){NULL, t, NULL};
    }
    if (!unlocked) pthread_mutex_unlock(&t->lock);
    pthread_setspecific(t->key, s);
    if (keeps_pointer) remembered = s;
    return s ? &s->value : NULL;
}

EXPORT(NULL, NULL, NULL, own)
