// A program with its own copy of the library uses tables that a loaded copy made, and the reverse.
// Usage: two_copies LIB.so
#include "expect.hpp"
#include <tidstore.h>

#include <dlfcn.h>

int main(int count, char **arguments) {
    void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_DEEPBIND) : nullptr;
    EXPECT(library);
    auto loaded = reinterpret_cast<decltype(&tidbench_plugin)>(dlsym(library, "tidbench_plugin"))();
    void *ours = tidstore_create(), *theirs = loaded->create();
    void **our_slot = tidstore_own(ours), **their_slot = loaded->own(theirs);
    EXPECT(our_slot != their_slot);
    on_threads(2, [&](int) {
        EXPECT(tidstore_own(theirs) != tidstore_own(ours) && tidstore_own(theirs) == loaded->own(theirs));
        EXPECT(loaded->own(ours) == tidstore_own(ours));
    });
}
