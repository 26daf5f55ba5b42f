// A std::unordered_map under a mutex, which is what many profilers start with.
#include <mutex>
#include <tidbench.hpp>
#include <unordered_map>

class MutexMap {
    std::mutex mutex;
    std::unordered_map<uint64_t, void *> values;

public:
    void *get(uint64_t id) {
        std::lock_guard locked(mutex);
        auto found = values.find(id);
        return found == values.end() ? nullptr : found->second;
    }

    bool set(uint64_t id, void *value) {
        std::lock_guard locked(mutex);
        if (value) values[id] = value;
        else values.erase(id);
        return true;
    }

    void each(tidbench::Visitor visit) {
        std::lock_guard locked(mutex);
        for (auto [id, value] : values) visit(id, value);
    }
};

TIDBENCH_PLUGIN(MutexMap, "mutex-map")
