// oneTBB's concurrent_vector, indexed by id.
#include <atomic>
#include <mutex>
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

class Vector {
    // The vector holds every element below an id, so larger ids than Linux gives threads are refused.
    static constexpr uint64_t limit = uint64_t{1} << 22;

    tbb::concurrent_vector<Slot> slots;
    // Every slot below this is constructed. size() also counts those that another thread is still constructing.
    std::atomic<uint64_t> ready{0};
    // This lock is our choice, as the vector does not say when another thread's growth is complete.
    std::mutex growth;

public:
    void *get(uint64_t id) { return id < ready ? slots[id].words[0].load(std::memory_order_acquire) : nullptr; }

    bool set(uint64_t id, void *value) {
        if (id >= limit) return false;
        if (id >= ready) {
            std::lock_guard<std::mutex> growing(growth);
            slots.grow_to_at_least(id + 1);
            ready.store(slots.size(), std::memory_order_release);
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
