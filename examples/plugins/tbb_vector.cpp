// oneTBB's concurrent_vector, indexed by id.
#include <atomic>
#include <mutex>
#include <new>
#include <oneapi/tbb/concurrent_vector.h>
#include <tidbench.h>

namespace {

// The vector builds every element below an id, so larger ids than Linux gives threads are refused.
constexpr uint64_t limit = uint64_t{1} << 22;

struct Table {
    tbb::concurrent_vector<std::atomic<void *>> slots;
    // size() counts elements that another thread is still constructing, so readers go by `ready`.
    std::atomic<uint64_t> ready{0};
    std::mutex growth;
};

Table &table(void *handle) { return *static_cast<Table *>(handle); }

void *get(void *handle, uint64_t id) {
    Table &t = table(handle);
    return id < t.ready ? t.slots[id].load(std::memory_order_acquire) : nullptr;
}

int set(void *handle, uint64_t id, void *value) try {
    Table &t = table(handle);
    if (id >= limit) return 1;
    if (id >= t.ready) {
        std::lock_guard<std::mutex> growing(t.growth);
        t.slots.grow_to_at_least(id + 1);
        t.ready.store(t.slots.size(), std::memory_order_release);
    }
    t.slots[id].store(value, std::memory_order_release);
    return 0;
} catch (const std::bad_alloc &) {
    return 1;
}

void each(void *handle, tidbench_visit visit, void *context) {
    Table &t = table(handle);
    auto slot = t.slots.begin();
    for (uint64_t id = 0, end = t.ready; id < end; id++, ++slot)
        if (void *value = slot->load(std::memory_order_acquire)) visit(context, id, value);
}

}  // namespace

const tidbench_table *tidbench_plugin(void) {
    static const tidbench_table plugin = {
        TIDBENCH_ABI, "tbb-vector",
        []() -> void * { return new Table; },
        [](void *handle) { delete &table(handle); },
        get, set, each, nullptr,
    };
    return &plugin;
}
