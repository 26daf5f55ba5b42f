// tidstore.hpp. CI runs this plain, under each sanitizer, and on aarch64.
#include "expect.hpp"
#include <tidstore.hpp>

#include <array>
#include <atomic>
#include <deque>
#include <future>
#include <set>
#include <stdexcept>
#include <string>

using tidstore::per_thread;

// It counts its instances, and owns memory so that the sanitizers see a missed or repeated destructor.
struct Counted {
    static std::atomic<int> alive;
    std::unique_ptr<std::atomic<long>> calls{new std::atomic<long>(0)};
    Counted() { alive++; }
    ~Counted() { alive--; }
};
std::atomic<int> Counted::alive(0);

static void exits_fold_into_a_total_while_a_visitor_runs() {
    long exited = 0;
    per_thread<Counted> table([&](Counted &value) { exited += *value.calls; });
    std::atomic<bool> done(false);
    std::thread visitor([&] {
        long last_total = 0;
        while (!done.load(std::memory_order_relaxed)) {
            long total = 0;
            table.without_exits([&] {
                total = exited;
                table.for_each([&](Counted &value) { total += *value.calls; });
            });
            EXPECT(total >= last_total);
            last_total = total;
            std::this_thread::yield();
        }
    });
    on_threads(3, [&](int) {
        for (int wave = 0; wave < 50; wave++) {
            on_threads(2, [&](int) {
                for (int call = 0; call < 10; call++) EXPECT((*table.local().calls)++ == call);
            });
        }
    });
    done = true;
    visitor.join();
    EXPECT(exited == 3 * 50 * 2 * 10 && Counted::alive == 0);
}

static void a_table_may_be_destroyed_as_its_threads_exit() {
    for (int round = 0; round < 200; round++) {
        std::unique_ptr<per_thread<Counted>> table(new per_thread<Counted>([](Counted &value) { ++*value.calls; }));
        std::promise<void> used;
        std::thread thread([&] {
            table->local();
            used.set_value();
        });
        table->local();
        used.get_future().wait();
        table.reset();
        EXPECT(Counted::alive == 0);
        thread.join();
    }
}

// Nothing but the library orders one thread's table before the next that gets its offset.
static void unrelated_threads_reuse_each_others_offsets_and_areas() {
    on_threads(4, [](int n) {
        for (int round = 0; round < 100; round++) {
            per_thread<long> table;
            EXPECT(table.local() == 0);
            table.local() = n;
            std::thread([&] { EXPECT(table.local()++ == 0); }).join();
            EXPECT(table.local() == n);
        }
    });
}

template <std::size_t Size, std::size_t Align> static void values_fit_and_start_as_zeros() {
    struct alignas(Align) Value {
        unsigned char bytes[Size];
    };
    std::array<per_thread<Value>, 5> tables;
    on_threads(4, [&](int) {
        for (per_thread<Value> &table : tables) {
            // The first call asks the library for the address, and the second works it out in the header.
            Value &value = table.local();
            EXPECT(&value == &table.local() && reinterpret_cast<std::uintptr_t>(&value) % Align == 0);
            for (unsigned char &byte : value.bytes) EXPECT(byte++ == 0);
        }
    });
}

static void exceptions_leave_the_table_usable() {
    per_thread<std::string> table;
    int caught = 0, visited = 0;
    try {
        table.local([]() -> std::string { throw std::runtime_error("as planned"); });
    } catch (const std::runtime_error &) {
        caught++;
    }
    table.for_each([&](std::string &) { visited++; });
    EXPECT(table.local([] { return std::string(100, 'x'); }).size() == 100);
    try {
        table.for_each([](std::string &) { throw std::runtime_error("as planned"); });
    } catch (const std::runtime_error &) {
        caught++;
    }
    std::thread([&] { table.for_each([&](std::string &) { table.for_each([&](std::string &) { visited++; }); }); }).join();
    EXPECT(caught == 2 && visited == 1);
}

static void more_tables_than_the_fast_path_reaches_stay_apart() {
    std::deque<per_thread<int>> tables(20000);
    on_threads(2, [&](int thread) {
        int n = thread;
        for (per_thread<int> &table : tables) table.local() = n++;
        n = thread;
        for (per_thread<int> &table : tables) EXPECT(table.local() == n++);
    });
}

static std::vector<long> folded;
static per_thread<long> late([](long &value) { folded.push_back(value); });

static void destructors_can_use_a_table() {
    struct Last {
        ~Last() { late.local() += 10; }
    };
    std::thread([] {
        static thread_local Last last;
        late.local() += 1;
        in_destructor_round(1, [] { late.local() += 100; });
    }).join();
    std::thread([] {
        late.local() += 1;
        in_destructor_round(2, [] { late.local() += 1000; });
    }).join();
    EXPECT(folded.front() == 111 && folded.size() == 3 && folded[1] + folded[2] == 1001);
}

// ThreadSanitizer has forgotten a thread by its last round of destructors.
#ifndef __SANITIZE_THREAD__
static void values_from_the_last_round_of_destructors_are_retired_later() {
    static long total;
    static per_thread<long> table([](long &value) { total += value; });
    for (int thread = 0; thread < 200; thread++) {
        std::thread([] {
            EXPECT(table.local()++ == 0);
            in_destructor_round(4, [] { EXPECT(table.local()++ == 0); });
        }).join();
    }
    long left = 0;
    table.for_each([&](long &value) { left += value; });
    EXPECT(total + left == 400 && left < 100);
}
#endif

int main() {
    exits_fold_into_a_total_while_a_visitor_runs();
    a_table_may_be_destroyed_as_its_threads_exit();
    unrelated_threads_reuse_each_others_offsets_and_areas();
    values_fit_and_start_as_zeros<1, 1>();
    values_fit_and_start_as_zeros<120, 8>();
    values_fit_and_start_as_zeros<121, 1>();
    values_fit_and_start_as_zeros<112, 16>();
    values_fit_and_start_as_zeros<64, 64>();
    values_fit_and_start_as_zeros<5000, 256>();
    exceptions_leave_the_table_usable();
    destructors_can_use_a_table();
#ifndef __SANITIZE_THREAD__
    values_from_the_last_round_of_destructors_are_retired_later();
#endif

    // At exit only this table points to the value's memory, which LeakSanitizer must not call a leak.
    static per_thread<Counted> *never_destroyed = new per_thread<Counted>;
    std::thread([] {
        never_destroyed->local();
        never_destroyed->for_each([](Counted &) {});
    }).join();
    never_destroyed->local();

    more_tables_than_the_fast_path_reaches_stay_apart();
}
