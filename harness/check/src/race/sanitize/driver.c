/* Runs scenarios on a table under a sanitizer, each in a new process: `driver TABLE.so SCENARIOS`.
 * It judges no answers. It is valid C and C++, so that the table's own compiler can build it.
 *
 * Racing steps take turns through relaxed atomics, which ThreadSanitizer does not count as
 * synchronisation. So it reports any two that the table leaves unordered, whatever their timing. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tidbench.h>
#include <unistd.h>

enum { TABLES = 3, THREADS = 64, STEPS = 1 << 14, SECONDS = 60, NOT_JUDGED = 3 };

static struct { char call; int races, thread, table; unsigned long long id; } steps[STEPS];
static int step_count, first_racing, overlaps;
static int done, ready;
static const tidbench_table *plugin;
static void *tables[TABLES];
static struct { long long words[2]; } __attribute__((aligned(16))) values[STEPS];

static void wait_for_turn(int at) {
    if (!steps[at].races) {
        while (__atomic_load_n(&done, __ATOMIC_RELAXED) < at) sched_yield();
        (void)__atomic_load_n(&done, __ATOMIC_ACQUIRE);
        return;
    }
    while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) sched_yield();
    while (!overlaps && __atomic_load_n(&done, __ATOMIC_RELAXED) < at) sched_yield();
}

static void end_turn(int at) {
    __atomic_fetch_add(&done, 1, __ATOMIC_RELEASE);
    if (at + 1 == first_racing) __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
}

static void ignore(void *context, uint64_t id, void *value) { (void)context, (void)id, (void)value; }

/* How a thread shares its slot with a visitor is the user's business, not the table's. */
__attribute__((no_sanitize("thread"), noinline)) static void fill(void **slot, void *value) {
    if (slot && !*slot) *slot = value;
}

static void take(int at) {
    void **table = &tables[steps[at].table];
    switch (steps[at].call) {
    case 'c': *table = plugin->create(); break;
    case 'd': plugin->destroy(*table); break;
    case 'g': plugin->get(*table, steps[at].id); break;
    case 's': plugin->set(*table, steps[at].id, &values[at]); break;
    case 'z': plugin->set(*table, steps[at].id, NULL); break;
    case 'v': plugin->each(*table, ignore, NULL); break;
    case 'o': fill(plugin->own(*table), &values[at]); break;
    }
}

static void *live(void *number) {
    for (int at = 0; at < step_count; at++) {
        if (steps[at].thread != (int)(size_t)number) continue;
        wait_for_turn(at);
        if (steps[at].call == 'x') return &steps[at];
        take(at);
        end_turn(at);
    }
    return NULL;
}

/* A thread's exit ends when it has been joined, and each has a joiner so that none waits for another. */
static void *start_and_join(void *number) {
    pthread_t thread;
    void *exit_step;
    if (pthread_create(&thread, NULL, live, number)) _exit(NOT_JUDGED);
    pthread_join(thread, &exit_step);
    if (exit_step) end_turn((int)(((char *)exit_step - (char *)steps) / sizeof steps[0]));
    return NULL;
}

static void run(const char *library) {
    alarm(SECONDS);
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle) fprintf(stderr, "%s\n", dlerror()), _exit(NOT_JUDGED);
    plugin = ((const tidbench_table *(*)(void))dlsym(handle, "tidbench_plugin"))();
    pthread_t joiners[THREADS];
    int threads = 0;
    for (int at = step_count - 1; at >= 0; at--) {
        if (steps[at].races) first_racing = at;
        if (steps[at].thread >= threads) threads = steps[at].thread + 1;
    }
    ready = first_racing == 0;
    for (int at = 0; at < threads; at++)
        if (pthread_create(&joiners[at], NULL, start_and_join, (void *)(size_t)at)) _exit(NOT_JUDGED);
    for (int at = 0; at < threads; at++) pthread_join(joiners[at], NULL);
    _exit(0);
}

int main(int count, char **words) {
    FILE *file = count == 3 ? fopen(words[2], "r") : NULL;
    if (!file) return NOT_JUDGED;
    while (fscanf(file, "%d %d", &step_count, &overlaps) == 2) {
        for (int at = 0; at < step_count; at++)
            if (fscanf(file, " %c %d %d %d %llu", &steps[at].call, &steps[at].races, &steps[at].thread,
                       &steps[at].table, &steps[at].id) != 5)
                return NOT_JUDGED;
        int status = 0;
        pid_t child = fork();
        if (child == 0) run(words[1]);
        if (child < 0 || waitpid(child, &status, 0) < 0) return NOT_JUDGED;
        if (WIFSIGNALED(status)) return 128 + WTERMSIG(status);
        if (status) return WEXITSTATUS(status);
    }
    return 0;
}
