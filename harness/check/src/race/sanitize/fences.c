/* ThreadSanitizer ignores fences, and so reports races in correct code that has them. The linker puts
 * these functions in front of its atomics. After a release fence, a thread's relaxed writes release.
 * An acquire fence acquires from the addresses that the thread has lately read with relaxed order.
 * That is more synchronisation than a fence gives, so it can hide a race but does not invent one. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UNSEEN __attribute__((no_sanitize("thread"), visibility("hidden")))

enum { REMEMBERED = 1024 };

static __thread const volatile void *lately_read[REMEMBERED];
static __thread unsigned reads;
static __thread int has_released;

void __tsan_acquire(void *address);

UNSEEN void __wrap___tsan_atomic_thread_fence(int order) {
    has_released |= order >= __ATOMIC_RELEASE;
    if (order == __ATOMIC_RELAXED || order == __ATOMIC_RELEASE) return;
    for (unsigned at = 0; at < reads && at < REMEMBERED; at++) __tsan_acquire((void *)lately_read[at]);
    reads = 0;
}

#define READ(address) (lately_read[reads++ % REMEMBERED] = (address))
#define WRITING(order)                                                          \
    (!has_released || (order) >= __ATOMIC_RELEASE ? (order)                     \
                     : (order) == __ATOMIC_RELAXED ? __ATOMIC_RELEASE : __ATOMIC_ACQ_REL)

#define UPDATE(bits, name)                                                                              \
    uint##bits##_t __real___tsan_atomic##bits##_##name(volatile void *, uint##bits##_t, int);          \
    UNSEEN uint##bits##_t __wrap___tsan_atomic##bits##_##name(volatile void *at, uint##bits##_t value, \
                                                              int order) {                              \
        READ(at);                                                                                       \
        return __real___tsan_atomic##bits##_##name(at, value, WRITING(order));                          \
    }

#define COMPARE(bits, name)                                                                             \
    int __real___tsan_atomic##bits##_##name(volatile void *, void *, uint##bits##_t, int, int);         \
    UNSEEN int __wrap___tsan_atomic##bits##_##name(volatile void *at, void *expected,                   \
                                                   uint##bits##_t value, int order, int on_failure) {   \
        READ(at);                                                                                       \
        return __real___tsan_atomic##bits##_##name(at, expected, value, WRITING(order), on_failure);    \
    }

#define ATOMICS(bits)                                                                                   \
    uint##bits##_t __real___tsan_atomic##bits##_load(const volatile void *, int);                       \
    UNSEEN uint##bits##_t __wrap___tsan_atomic##bits##_load(const volatile void *at, int order) {       \
        if (order == __ATOMIC_RELAXED) READ(at);                                                        \
        return __real___tsan_atomic##bits##_load(at, order);                                            \
    }                                                                                                   \
    void __real___tsan_atomic##bits##_store(volatile void *, uint##bits##_t, int);                      \
    UNSEEN void __wrap___tsan_atomic##bits##_store(volatile void *at, uint##bits##_t value, int order) { \
        __real___tsan_atomic##bits##_store(at, value, WRITING(order));                                  \
    }                                                                                                   \
    UPDATE(bits, exchange) UPDATE(bits, fetch_add) UPDATE(bits, fetch_sub) UPDATE(bits, fetch_and)      \
    UPDATE(bits, fetch_or) COMPARE(bits, compare_exchange_strong) COMPARE(bits, compare_exchange_weak)

ATOMICS(8) ATOMICS(16) ATOMICS(32) ATOMICS(64)

#ifdef __cplusplus
}
#endif
