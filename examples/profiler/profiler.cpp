// A tiny profiler on tidbench's default table: 5000 threads count their calls, with no limit to set.
//
//   cargo build --release -p tidstore-c
//   c++ -O2 -Iinclude examples/profiler/profiler.cpp target/release/libtidstore_c.a -o profiler
#include "tidstore.h"

#include <cstdio>
#include <thread>

struct alignas(128) Counts {
    long calls = 0;
};

static void *const table = tidstore_create();

static void count_call() {
    void **slot = tidstore_own(table);
    if (!slot) return;
    if (!*slot) __atomic_store_n(slot, new Counts, __ATOMIC_RELEASE);
    static_cast<Counts *>(*slot)->calls++;
}

int main() {
    for (int thread = 0; thread < 5000; thread++) {
        std::thread([] {
            for (int call = 0; call < 10; call++) count_call();
        }).join();
    }

    struct Total {
        long threads = 0, calls = 0;
    } total;
    tidstore_each_own(table, [](void *context, uint64_t, void *value) {
        auto *total = static_cast<Total *>(context);
        auto *counts = static_cast<Counts *>(value);
        total->threads++;
        total->calls += counts->calls;
        delete counts;
    }, &total);
    tidstore_destroy(table);
    std::printf("%ld calls on %ld threads\n", total.calls, total.threads);
}
