// oneTBB's concurrent_hash_map.
#include <oneapi/tbb/concurrent_hash_map.h>
#include <tidbench.hpp>

#include <atomic>

// The map may not be traversed while any other call is in progress, not even a lookup. So entries are
// never erased, and visits follow a list through them, which leaves lookups as fast as the map makes them.
class HashMap {
    struct Entry {
        std::atomic<void *> value{nullptr};
        uint64_t id = 0;
        Entry *next = nullptr;
    };
    using Map = tbb::concurrent_hash_map<uint64_t, Entry>;

    Map map;
    std::atomic<Entry *> newest{nullptr};

public:
    void *get(uint64_t id) {
        Map::const_accessor found;
        return map.find(found, id) ? found->second.value.load(std::memory_order_acquire) : nullptr;
    }

    void set(uint64_t id, void *value) {
        Map::accessor found;
        if (map.insert(found, id)) {
            Entry &entry = found->second;
            entry.id = id;
            entry.next = newest;
            while (!newest.compare_exchange_weak(entry.next, &entry)) {}
        }
        found->second.value.store(value, std::memory_order_release);
    }

    void each(tidbench::Visitor visit) {
        for (Entry *entry = newest; entry; entry = entry->next) visit(entry->id, entry->value);
    }
};

TIDBENCH_PLUGIN(HashMap, "tbb-hash-map")
