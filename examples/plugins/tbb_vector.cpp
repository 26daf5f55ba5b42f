// oneTBB's concurrent_vector, indexed by id.
#include <atomic>
#include <mutex>
#include <oneapi/tbb/concurrent_vector.h>
#include <tidbench.hpp>

class Vector {
    // The vector builds every element below an id, so larger ids than Linux gives threads are refused.
    static constexpr uint64_t limit = uint64_t{1} << 22;

    tbb::concurrent_vector<std::atomic<void *>> slots;
    // size() counts elements that another thread is still constructing, so readers go by `ready`.
    std::atomic<uint64_t> ready{0};
    std::mutex growth;

public:
    void *get(uint64_t id) { return id < ready ? slots[id].load(std::memory_order_acquire) : nullptr; }

    bool set(uint64_t id, void *value) {
        if (id >= limit) return false;
        if (id >= ready) {
            std::lock_guard growing(growth);
            slots.grow_to_at_least(id + 1);
            ready.store(slots.size(), std::memory_order_release);
        }
        slots[id].store(value, std::memory_order_release);
        return true;
    }

    void each(tidbench::Visitor visit) {
        auto slot = slots.begin();
        for (uint64_t id = 0, end = ready; id < end; id++, ++slot) visit(id, slot->load(std::memory_order_acquire));
    }
};

TIDBENCH_PLUGIN(Vector, "tbb-vector")
