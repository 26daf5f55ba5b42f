// oneTBB's concurrent_vector, indexed by id.
#include <atomic>
#include <cstdlib>
#include <new>
#include <oneapi/tbb/concurrent_vector.h>
#include <tidbench.hpp>

// tbb_vector_padded.cpp gives each slot a cache line.
#ifndef WORDS_PER_SLOT
#define NAME "tbb-vector"
#define WORDS_PER_SLOT 1
#endif

namespace {

struct Slot {
    std::atomic<void *> words[WORDS_PER_SLOT];
};

// size() counts elements that another thread is still constructing. Memory that starts as zeros needs
// no constructor, so growth needs no lock of ours.
template <class T> struct Zeroed {
    using value_type = T;
    Zeroed() = default;
    template <class U> Zeroed(const Zeroed<U> &) {}
    T *allocate(size_t count) {
        if (void *memory = std::calloc(count, sizeof(T))) return static_cast<T *>(memory);
        throw std::bad_alloc();
    }
    void deallocate(T *memory, size_t) { std::free(memory); }
    void construct(Slot *) {}
};

class Vector {
    // The vector holds every element below an id, so larger ids than Linux gives threads are refused.
    static constexpr uint64_t limit = uint64_t{1} << 22;

    tbb::concurrent_vector<Slot, Zeroed<Slot>> slots;
    // Every slot below this is allocated. It is cheaper to read than size().
    std::atomic<uint64_t> ready{0};

public:
    // In oneTBB 2021.8, two threads that grow an empty vector can each install a table of segments, and
    // one is then lost. A vector with room for more than 8 elements already has that table.
#ifndef STARTS_EMPTY
    Vector() { slots.reserve(16); }
#endif

    void *get(uint64_t id) { return id < ready ? slots[id].words[0].load(std::memory_order_acquire) : nullptr; }

    bool set(uint64_t id, void *value) {
        if (id >= limit) return false;
        // size() stops at the first segment that another thread is still allocating.
        for (uint64_t seen = ready; id >= seen; seen = ready) {
            slots.grow_to_at_least(id + 1);
            if (uint64_t size = slots.size(); size > seen) ready.compare_exchange_strong(seen, size);
        }
        slots[id].words[0].store(value, std::memory_order_release);
        return true;
    }

    void each(tidbench::Visitor visit) {
        auto slot = slots.begin();
        for (uint64_t id = 0, end = ready; id < end; id++, ++slot)
            visit(id, slot->words[0].load(std::memory_order_acquire));
    }
};

}  // namespace

TIDBENCH_PLUGIN(Vector, NAME)
