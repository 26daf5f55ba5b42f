// oneTBB's concurrent_unordered_map. It cannot erase beside other calls, so a cleared id keeps its entry.
#include <atomic>
#include <oneapi/tbb/concurrent_unordered_map.h>
#include <tidbench.hpp>

// The map takes a bucket from the low bits of the hash, and std::hash leaves an id as it is.
struct Mix {
    size_t operator()(uint64_t id) const {
        id = (id ^ id >> 32) * 0x9e3779b97f4a7c15;
        return id ^ id >> 32;
    }
};

struct UnorderedMap {
    tbb::concurrent_unordered_map<uint64_t, std::atomic<void *>, Mix> map;

    void *get(uint64_t id) {
        auto found = map.find(id);
        return found == map.end() ? nullptr : found->second.load(std::memory_order_acquire);
    }

    void set(uint64_t id, void *value) { map[id].store(value, std::memory_order_release); }

    void each(tidbench::Visitor visit) {
        for (auto &[id, value] : map) visit(id, value);
    }
};

TIDBENCH_PLUGIN(UnorderedMap, "tbb-unordered-map")
