// Without tidbench: a new thread finds the value of one that has exited. Exits with 0 if it does.
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <thread>

int main() {
    tbb::enumerable_thread_specific<int, tbb::cache_aligned_allocator<int>, tbb::ets_key_per_instance> slots;
    int found = 0;
    std::thread([&] { slots.local() = 7; }).join();
    std::thread([&] { found = slots.local(); }).join();
    return found != 7;
}
