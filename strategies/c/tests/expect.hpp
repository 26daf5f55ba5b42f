// What the C++ tests share.
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <thread>
#include <vector>

#define EXPECT(condition) \
    ((condition) ? (void)0 : (std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), std::abort()))

// Runs `work` on `count` threads that nothing orders, so ThreadSanitizer sees only the library's ordering.
template <class Work> void on_threads(int count, Work work) {
    std::vector<std::thread> threads;
    for (int n = 0; n < count; n++) threads.emplace_back(work, n);
    for (std::thread &thread : threads) thread.join();
}

// Has the calling thread run `work` in this round of its pthread key destructors, counting from 1.
inline void in_destructor_round(int round, void (*work)()) {
    static thread_local int rounds_left;
    static pthread_key_t key;
    static int created = pthread_key_create(&key, [](void *function) {
        if (--rounds_left > 0) return (void)pthread_setspecific(key, function);
        reinterpret_cast<void (*)()>(function)();
    });
    EXPECT(created == 0);
    rounds_left = round;
    pthread_setspecific(key, reinterpret_cast<void *>(work));
}
