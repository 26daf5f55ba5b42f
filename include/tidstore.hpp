// tidstore::per_thread<T>: one T for each running thread, with a visit over all. It needs C++11.
//
//     long exited = 0;
//     tidstore::per_thread<std::atomic<long>> calls([](std::atomic<long> &mine) { exited += mine; });
//
//     void count_call() { calls.local()++; }
//
//     long total() {
//         long sum = 0;
//         calls.without_exits([&] {
//             sum = exited;
//             calls.for_each([&](std::atomic<long> &each) { sum += each; });
//         });
//         return sum;
//     }
#ifndef TIDSTORE_HPP
#define TIDSTORE_HPP

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <utility>

namespace tidstore {
namespace detail {

struct handle {
    // Two numbers that the fast path gets with one load. The high half is the distance from the thread
    // pointer to where a thread keeps the base of its area. The low half is from that base to its slot.
    std::int64_t route;
    void *values;
};

// These are for this header alone.
extern "C" {
handle tidstore_per_thread_create(std::size_t size, std::size_t align,
                                  void (*retire)(void *context, void *value, bool exiting), void *context);
void tidstore_per_thread_destroy(void *values);
void *tidstore_per_thread_begin(void *values, bool *is_new);
void tidstore_per_thread_finish(void *values, bool is_built);
void tidstore_per_thread_each(void *values, bool (*visit)(void *context, void *value), void *context);
void tidstore_per_thread_hold(void *values, bool (*work)(void *context, void *unused), void *context);
}

// A slot starts with a word whose lowest bit says that the value is there. The value follows if it fits
// in the largest slot, and otherwise its address does.
constexpr std::size_t slot_header = 8, largest_slot = 128;

// The calling thread's slot if it has a value, or null if the library must be asked.
inline unsigned char *ready_slot(const handle &table) noexcept {
#if defined(__LP64__) && (defined(__x86_64__) || defined(__AARCH64EL__))
    char *thread_pointer;
#ifdef __x86_64__
    __asm__("mov {%%fs:0, %0|%0, qword ptr fs:[0]}" : "=r"(thread_pointer));
#else
    __asm__("mrs %0, tpidr_el0" : "=r"(thread_pointer));
#endif
    unsigned char *base = *reinterpret_cast<unsigned char **>(thread_pointer + (table.route >> 32));
    unsigned char *slot = base + static_cast<std::uint32_t>(table.route);
    if (!slot) __builtin_unreachable();
    return *slot & 1 ? slot : nullptr;
#else
    return (void)table, nullptr;
#endif
}

[[noreturn]] inline void out_of_memory() {
#ifdef __cpp_exceptions
    throw std::bad_alloc();
#else
    std::abort();
#endif
}

// Has `library` call `function`. An exception cannot pass through the library, so it is carried round it.
template <class Library, class Function> void call_back(Library library, const handle &table, Function function) {
    struct call {
        Function &function;
        std::exception_ptr error;
    } state{function, nullptr};
    library(table.values, [](void *context, void *value) -> bool {
        call &current = *static_cast<call *>(context);
#ifdef __cpp_exceptions
        try {
            current.function(value);
        } catch (...) {
            current.error = std::current_exception();
        }
#else
        current.function(value);
#endif
        return !current.error;
    }, &state);
    if (state.error) std::rethrow_exception(state.error);
}

} // namespace detail

// A thread's value is built by its first call of local(), and destroyed when it exits, after its
// thread_local destructors. So memory is bounded by the threads alive. No two threads' values share a
// cache line.
//
// The hook, T's destructor, for_each, without_exits and the table's destructor all run under one lock,
// which its holder may take again. So call the last three without holding a lock that the first two take,
// and do not let any of them wait for the exit of a thread that has used the table.
//
// A thread's first call of local() may call malloc. As with a thread_local, a call from inside T's
// constructor or destructor gives the unfinished value. If a thread makes a value in the last steps of
// its exit, the value stays until a later thread passes it to the hook and destroys it.
template <class T> class per_thread {
public:
    using exit_hook = std::function<void(T &)>;

    per_thread() : per_thread(exit_hook()) {}

    // Each exiting thread calls `hook` with its value, just before destroying it. The hook must neither
    // throw nor destroy this table.
    explicit per_thread(exit_hook hook)
        : hook_(hook ? new exit_hook(std::move(hook)) : nullptr),
          table_(detail::tidstore_per_thread_create(sizeof(T), alignof(T), retire, hook_.get())) {
        if (!table_.values) detail::out_of_memory();
    }

    per_thread(const per_thread &) = delete;
    per_thread &operator=(const per_thread &) = delete;

    // Destroys the values of the threads that have not exited, without calling the hook. Those threads
    // may be running or exiting, but may no longer use the table.
    ~per_thread() { detail::tidstore_per_thread_destroy(table_.values); }

    // The calling thread's value, which is T() at first. If that throws, the thread has no value yet.
    T &local() {
        if (unsigned char *slot = detail::ready_slot(table_)) return value_in(slot);
        return find_or_build([](void *place) { ::new (place) T(); });
    }

    // The same, where the first value is make().
    template <class Make> T &local(Make &&make) {
        if (unsigned char *slot = detail::ready_slot(table_)) return value_in(slot);
        return find_or_build([&](void *place) { ::new (place) T(std::forward<Make>(make)()); });
    }

    // Calls `each` with the T& of every thread that has not exited, in no set order. Those threads go on
    // running, so what `each` reads while they write it must be atomic. They wait for it only to exit.
    template <class Each> void for_each(Each &&each) {
        auto on_value = [&](void *value) { each(*static_cast<T *>(value)); };
        detail::call_back(detail::tidstore_per_thread_each, table_, on_value);
    }

    // Runs `work` while no thread runs the hook or destroys its value. So `work` may read what the hook
    // writes, and that plus a for_each inside it counts every thread once.
    template <class Work> void without_exits(Work &&work) {
        detail::call_back(detail::tidstore_per_thread_hold, table_, [&](void *) { work(); });
    }

private:
    static T &value_in(unsigned char *slot) noexcept {
        constexpr std::size_t offset = alignof(T) > detail::slot_header ? alignof(T) : detail::slot_header;
        void *value = offset + sizeof(T) <= detail::largest_slot
                          ? slot + offset
                          : *static_cast<void **>(static_cast<void *>(slot + detail::slot_header));
        return *static_cast<T *>(value);
    }

    template <class Build> __attribute__((noinline, cold)) T &find_or_build(Build build) {
        bool is_new = false;
        void *place = detail::tidstore_per_thread_begin(table_.values, &is_new);
        if (!place) detail::out_of_memory();
        if (is_new) {
            struct finish {
                void *values;
                bool is_built;
                ~finish() { detail::tidstore_per_thread_finish(values, is_built); }
            } on_leaving{table_.values, false};
            build(place);
            on_leaving.is_built = true;
        }
        return *static_cast<T *>(place);
    }

    static void retire(void *hook, void *place, bool exiting) noexcept {
        T &value = *static_cast<T *>(place);
        if (hook && exiting) (*static_cast<exit_hook *>(hook))(value);
        value.~T();
    }

    std::unique_ptr<exit_hook> hook_;
    detail::handle table_;
};

} // namespace tidstore

#endif
