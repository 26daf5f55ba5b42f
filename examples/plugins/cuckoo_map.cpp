// libcuckoo's cuckoohash_map.
#include <libcuckoo/cuckoohash_map.hh>
#include <tidbench.hpp>

// The map throws if too many keys share their buckets, and std::hash leaves an id as it is.
struct Mix {
    size_t operator()(uint64_t id) const {
        id = (id ^ id >> 32) * 0x9e3779b97f4a7c15;
        id = (id ^ id >> 32) * 0xd6e8feb86659fd93;
        return id ^ id >> 32;
    }
};

struct CuckooMap {
    // By default it starts with room for 262,144 entries.
    libcuckoo::cuckoohash_map<uint64_t, void *, Mix> map{16};

    void *get(uint64_t id) {
        void *value = nullptr;
        map.find(id, value);
        return value;
    }

    void set(uint64_t id, void *value) {
        if (value) map.insert_or_assign(id, value);
        else map.erase(id);
    }

    void each(tidbench::Visitor visit) {
        auto locked = map.lock_table();
        for (auto &[id, value] : locked) visit(id, value);
    }
};

TIDBENCH_PLUGIN(CuckooMap, "cuckoo-map")
