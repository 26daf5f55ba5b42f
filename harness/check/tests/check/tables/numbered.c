/* Own slots by a thread number, which goes back to a lock-free stack when its thread exits. A slot names
 * the thread that it was last emptied for. */
#define FLAWS FLAW(untagged) FLAW(racy_once) FLAW(early_flag) FLAW(resets_after_fork) FLAW(frees_number_early)
#include "fixture.h"

enum { NUMBERS = 4400 };

typedef struct { void *value; uint64_t owner; } slot;
typedef struct { _Atomic(slot *) slots[NUMBERS]; } table;

static _Atomic uint64_t top, serials; /* the low half of `top` is a number, or 0 */
static atomic_uint below[NUMBERS], highest;
static pthread_key_t key;
static _Atomic uint64_t *_Atomic holders;
static __thread uint32_t number;

static uint64_t moved(uint64_t old, uint32_t to) { return untagged ? to : ((old >> 32) + 1) << 32 | to; }

static void give_back(void *unused) {
    if (!frees_number_early) holders[number] = 0;
    uint64_t old = top;
    do below[number] = (uint32_t)old;
    while (!atomic_compare_exchange_weak(&top, &old, moved(old, number)));
    if (frees_number_early) holders[number] = 0;
    number = 0, (void)unused;
}

static void after_fork(void) {
    if (!resets_after_fork) return;
    highest = 0;
    top = 0;
}

static void set_up(void) {
    pthread_key_create(&key, give_back);
    pthread_atfork(NULL, NULL, after_fork);
    holders = calloc(NUMBERS, sizeof *holders);
}

static void *create(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_int is_set_up;
    if (racy_once && !is_set_up) set_up(), is_set_up = 1;
    else if (early_flag && !atomic_exchange(&is_set_up, 1)) set_up();
    else if (!racy_once && !early_flag) pthread_once(&once, set_up);
    return calloc(1, sizeof(table));
}

static void destroy(void *self) {
    for (unsigned at = 0; at < NUMBERS; at++) free(((table *)self)->slots[at]);
    free(self);
}

static uint32_t take_number(void) {
    for (uint64_t old = top; (uint32_t)old;)
        if (atomic_compare_exchange_weak(&top, &old, moved(old, below[(uint32_t)old]))) return (uint32_t)old;
    uint32_t fresh = ++highest;
    return fresh < NUMBERS ? fresh : 0;
}

static void **own(void *self) {
    if (!number) {
        if (!(number = take_number())) return NULL;
        holders[number] = ++serials;
        pthread_setspecific(key, &key);
    }
    _Atomic(slot *) *place = &((table *)self)->slots[number];
    if (!*place) *place = calloc(1, sizeof(slot));
    slot *s = *place;
    uint64_t holder = holders[number];
    if (s->owner != holder) *s = (slot){NULL, holder};
    return &s->value;
}

EXPORT(NULL, NULL, NULL, own)
