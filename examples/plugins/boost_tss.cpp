// Boost's thread_specific_ptr, which has own slots and no ids.
#include <boost/thread/tss.hpp>
#include <tidbench.hpp>

struct Tss {
    boost::thread_specific_ptr<void *> slot;

    void *&own() {
        if (void **found = slot.get()) return *found;
        slot.reset(new void *());
        return *slot;
    }
};

TIDBENCH_PLUGIN(Tss, "boost-tss")
