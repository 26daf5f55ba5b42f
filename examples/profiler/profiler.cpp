// A tiny profiler: 5000 threads count their calls, with no limit to set, in the memory of those alive.
//
//   scripts/install-tidstore ~/.local
//   cmake -S examples/profiler -B build -DCMAKE_PREFIX_PATH=~/.local && cmake --build build
#include <tidstore.hpp>

#include <cstdio>
#include <thread>

struct Total {
    long threads = 0, calls = 0;

    void add(long calls_of_one) {
        threads++;
        calls += calls_of_one;
    }
};

// Exit hooks run one at a time, so the total needs no lock of its own.
static Total total;
static tidstore::per_thread<long> calls([](long &of_exiting_thread) { total.add(of_exiting_thread); });

static void work() {
    for (int call = 0; call < 10; call++) calls.local()++;
}

int main() {
    work();
    for (int thread = 1; thread < 5000; thread++) std::thread(work).join();

    // Only this thread is left.
    calls.for_each([](long &of_running_thread) { total.add(of_running_thread); });
    std::printf("%ld calls on %ld threads\n", total.calls, total.threads);
}
