// folly's ThreadLocalPtr, which has own slots and no ids.
#include <folly/ThreadLocal.h>
#include <tidbench.hpp>

struct ThreadLocal {
    folly::ThreadLocalPtr<void *> slot;

    void *&own() {
        if (void **found = slot.get()) return *found;
        slot.reset(new void *());
        return *slot;
    }
};

TIDBENCH_PLUGIN(ThreadLocal, "folly-thread-local")
