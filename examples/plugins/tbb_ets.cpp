// oneTBB's enumerable_thread_specific, which has own slots and no ids.
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <tidbench.hpp>

struct Ets {
    // A pthread key for each table is its faster mode.
    tbb::enumerable_thread_specific<void *, tbb::cache_aligned_allocator<void *>, tbb::ets_key_per_instance> slots;

    void *&own() { return slots.local(); }
};

TIDBENCH_PLUGIN(Ets, "tbb-ets")
