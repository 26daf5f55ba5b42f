// A profiler's table as such tables are: one for the process, with the tool's own threads numbered
// down from the top, a visit over own slots, and a dead thread's slot handed on with its value.
// -DUNCHECKED lets the two counters pass each other. -DSKIPS_NEWEST has a visit miss a slot.
#include <cstdlib>
#include <mutex>
#include <tidbench.hpp>
#include <vector>

namespace {

constexpr int SLOTS = 512;

std::mutex lock;
void *slots[SLOTS];
int users, internals;
std::vector<int> returned;
thread_local bool is_internal;
thread_local int number = -1;
pthread_key_t exit_key;

void give_back(void *) {
    std::lock_guard guard(lock);
#ifndef UNCHECKED
    if (!is_internal) returned.push_back(number);
#endif
    number = -1;
}

int take_number() {
    std::lock_guard guard(lock);
    if (!is_internal && !returned.empty()) {
        int reused = returned.back();
        returned.pop_back();
        return reused;
    }
#ifdef UNCHECKED
    if (users == SLOTS) return -1;
#else
    if (users + internals == SLOTS) return -1;
#endif
    return is_internal ? SLOTS - ++internals : users++;
}

struct Profiler {
    Profiler() {
        static int made;
        if (made++) std::abort();
        pthread_key_create(&exit_key, give_back);
    }

    static void become_internal() { is_internal = true; }

    void **own() {
        if (number < 0 && (number = take_number()) >= 0) pthread_setspecific(exit_key, &number);
        return number < 0 ? nullptr : &slots[number];
    }

    void each(tidbench::Visitor visit) {
        std::lock_guard guard(lock);
#ifdef SKIPS_NEWEST
        for (int at = 0; at + 1 < users; at++)
#else
        for (int at = 0; at < SLOTS; at++)
#endif
            visit(at, __atomic_load_n(&slots[at], __ATOMIC_ACQUIRE));
    }
};

}  // namespace

TIDBENCH_PLUGIN(Profiler, "profiler", TIDBENCH_SINGLETON | TIDBENCH_INHERITS)
