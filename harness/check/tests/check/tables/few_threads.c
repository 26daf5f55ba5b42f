/* Preloaded, it lets a process start only a few threads. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    static _Atomic int started;
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return ++started > 20 ? EAGAIN : real(thread, attributes, run, argument);
}
