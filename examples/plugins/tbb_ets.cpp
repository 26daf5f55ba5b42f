// oneTBB's enumerable_thread_specific, which has own slots and no ids.
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <tidbench.h>

// A pthread key for each table is its faster mode.
using Table = tbb::enumerable_thread_specific<void *, tbb::cache_aligned_allocator<void *>,
                                              tbb::ets_key_per_instance>;

const tidbench_table *tidbench_plugin(void) {
    static const tidbench_table plugin = {
        TIDBENCH_ABI, "tbb-ets",
        []() -> void * { return new Table; },
        [](void *table) { delete static_cast<Table *>(table); },
        nullptr, nullptr, nullptr,
        [](void *table) { return &static_cast<Table *>(table)->local(); },
    };
    return &plugin;
}
