// Without tidbench: two threads that grow an empty vector each allocate its table of segments, of which
// it can keep only one. Exits with 0 if they do. It needs two cores.
#include <atomic>
#include <cstdlib>
#include <memory>
#include <oneapi/tbb/concurrent_vector.h>
#include <thread>
#include <vector>

std::atomic<size_t> arrivals{0}, tables{0};

template <class T> struct Counting {
    using value_type = T;
    Counting() = default;
    template <class U> Counting(const Counting<U> &) {}
    T *allocate(size_t count) {
        // Each vector that the threads have come to needs one table.
        if (!std::is_same_v<T, long> && ++tables > arrivals / 2) std::_Exit(0);
        return std::allocator<T>().allocate(count);
    }
    void deallocate(T *memory, size_t count) { std::allocator<T>().deallocate(memory, count); }
};

int main() {
    std::vector<tbb::concurrent_vector<long, Counting<long>>> vectors(500'000);
    auto grow = [&](size_t size) {
        for (size_t index = 0; index < vectors.size(); index++) {
            for (arrivals++; arrivals < 2 * (index + 1);) {}
            vectors[index].grow_to_at_least(size);
        }
    };
    std::thread other(grow, 1);
    grow(33);
    other.join();
    return 1;
}
