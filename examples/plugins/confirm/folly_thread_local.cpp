// Without tidbench: a ThreadLocalPtr that is used in a pthread key destructor, after folly's own has
// run, reads freed memory. Run it under valgrind, which reports the read.
#include <folly/ThreadLocal.h>
#include <pthread.h>
#include <thread>

static folly::ThreadLocalPtr<int> slot;

static void use(void *) {
    if (!slot.get()) slot.reset(new int(7));
}

int main() {
    use(nullptr);
    pthread_key_t later;
    pthread_key_create(&later, use);
    std::thread([&] {
        use(nullptr);
        pthread_setspecific(later, &later);
    }).join();
}
