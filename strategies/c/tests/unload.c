/* A thread that used the library exits after dlclose. Usage: unload LIB.so */
#include "tidbench.h"
#include <dlfcn.h>
#include <pthread.h>

static void *use_and_unload(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    const tidbench_table *(*entry)(void) = dlsym(library, "tidbench_plugin");
    void *table = entry()->create();
    void **slot = entry()->own(table);
    entry()->destroy(table);
    return dlclose(library) == 0 ? slot : NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    void *slot = NULL;
    if (argc == 2 && pthread_create(&thread, NULL, use_and_unload, argv[1]) == 0) pthread_join(thread, &slot);
    return slot == NULL;
}
