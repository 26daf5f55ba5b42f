// Makes a tidbench plug-in from a C++17 class: `TIDBENCH_PLUGIN(MyTable, "my-table")`.
//
// The class needs a default constructor, and `get`, `set` and `each`, or `own`, or all four:
//
//     void *get(uint64_t id);
//     bool set(uint64_t id, void *value);       // false refuses the id; it may also return void
//     template <class F> void each(F visit);    // calls visit(id, value); null values are skipped
//     void *&own();                             // or void **, where null refuses the thread
//     static void become_internal();            // optional
//
// Flags from tidbench.h may follow the name. A class with `own` and `each` but no `get` is taken to
// visit own slots. std::bad_alloc from `set` or `own` is a refusal. Any other exception is a fault,
// which `check` reports with its type, its text and where it was thrown.
#ifndef TIDBENCH_HPP
#define TIDBENCH_HPP

#include "tidbench.h"

#include <new>
#include <type_traits>
#include <utility>

namespace tidbench {

// What `each` is given.
struct Visitor {
    tidbench_visit visit;
    void *context;

    void operator()(uint64_t id, void *value) const {
        if (value) visit(context, id, value);
    }
};

namespace detail {

template <template <class> class Call, class T, class = void> struct Has : std::false_type {};
template <template <class> class Call, class T>
struct Has<Call, T, std::void_t<Call<T>>> : std::true_type {};

template <class T> using Get = decltype(std::declval<T &>().get(uint64_t{}));
template <class T> using Set = decltype(std::declval<T &>().set(uint64_t{}, std::declval<void *>()));
template <class T> using Each = decltype(std::declval<T &>().each(std::declval<Visitor>()));
template <class T> using Own = decltype(std::declval<T &>().own());
template <class T> using BecomeInternal = decltype(T::become_internal());

template <class T> int set(void *table, uint64_t id, void *value) try {
    if constexpr (std::is_void_v<Set<T>>) {
        static_cast<T *>(table)->set(id, value);
        return 0;
    } else {
        static_assert(std::is_same_v<Set<T>, bool>, "set must return void, or true if it stored the value");
        return !static_cast<T *>(table)->set(id, value);
    }
} catch (const std::bad_alloc &) {
    return 1;
}

template <class T> void **own(void *table) try {
    if constexpr (std::is_reference_v<Own<T>>) return &static_cast<T *>(table)->own();
    else return static_cast<T *>(table)->own();
} catch (const std::bad_alloc &) {
    return nullptr;
}

}  // namespace detail

template <class T> tidbench_table describe(const char *name, uint32_t flags = 0) {
    using namespace detail;
    constexpr bool by_id = Has<Get, T>::value;
    static_assert(by_id || Has<Own, T>::value, "the class needs public get, set and each, or own");
    static_assert(by_id == Has<Set, T>::value && (!by_id || Has<Each, T>::value),
                  "get, set and each go together");
    tidbench_table table{};
    table.abi = TIDBENCH_ABI;
    table.name = name;
    table.flags = flags;
    table.create = []() -> void * { return new T(); };
    table.destroy = [](void *self) { delete static_cast<T *>(self); };
    if constexpr (by_id) {
        table.get = [](void *self, uint64_t id) -> void * { return static_cast<T *>(self)->get(id); };
        table.set = set<T>;
    }
    if constexpr (Has<Each, T>::value) {
        table.each = [](void *self, tidbench_visit visit, void *context) {
            static_cast<T *>(self)->each(Visitor{visit, context});
        };
        if (!by_id) table.flags |= TIDBENCH_VISITS_OWN;
    }
    if constexpr (Has<Own, T>::value) table.own = own<T>;
    if constexpr (Has<BecomeInternal, T>::value) table.become_internal = [] { T::become_internal(); };
    return table;
}

}  // namespace tidbench

// The arguments after the class are its name in results, and optionally flags.
#define TIDBENCH_PLUGIN(Class, ...)                                                 \
    const tidbench_table *tidbench_plugin(void) {                                   \
        static const tidbench_table table = tidbench::describe<Class>(__VA_ARGS__); \
        return &table;                                                              \
    }

#endif
