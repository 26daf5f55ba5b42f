/* The same profiler in C.
 *
 *   cc examples/profiler/profiler.c $(pkg-config --cflags --libs tidstore) -pthread -o profiler
 */
#include <tidstore.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct total {
    long threads, calls;
};

static void *table;

static void add_and_free(void *context, uint64_t thread, void *calls) {
    struct total *total = context;
    (void)thread;
    total->threads++;
    total->calls += *(long *)calls;
    free(calls);
}

static void count_call(void) {
    void **slot = tidstore_own(table);
    if (slot && !*slot) __atomic_store_n(slot, calloc(1, sizeof(long)), __ATOMIC_RELEASE);
    if (slot && *slot) ++*(long *)*slot;
}

static void *work(void *unused) {
    for (int call = 0; call < 10; call++) count_call();
    return unused;
}

int main(void) {
    struct total total = {0, 0};
    table = tidstore_create_with_exit_hook(add_and_free, &total);

    work(NULL);
    for (int started = 1; started < 5000; started++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) != 0) return 1;
        pthread_join(thread, NULL);
    }

    /* Only this thread is left. */
    tidstore_each_own(table, add_and_free, &total);
    tidstore_destroy(table);
    printf("%ld calls on %ld threads\n", total.calls, total.threads);
}
