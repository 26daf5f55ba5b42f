// What `tidbench check` cannot reach of tidstore.h. CI runs this plain, under each sanitizer, and on aarch64.
#include "expect.hpp"
#include <tidstore.h>

#include <future>
#include <map>
#include <set>

static void *pointer(std::uintptr_t number) { return reinterpret_cast<void *>(number); }

static std::map<uint64_t, void *> own_values(void *table) {
    std::map<uint64_t, void *> values;
    tidstore_each_own(table, [](void *all, uint64_t id, void *value) {
        EXPECT(static_cast<decltype(values) *>(all)->emplace(id, value).second);
    }, &values);
    return values;
}

static void compare_and_set_stores_only_over_what_is_expected() {
    void *table = tidstore_create();
    for (uint64_t id : {UINT64_C(5), UINT64_MAX}) {
        void *expected = pointer(1);
        EXPECT(tidstore_compare_and_set(table, id, &expected, pointer(2)) == TIDSTORE_DIFFERED && !expected);
        EXPECT(tidstore_compare_and_set(table, id, &expected, nullptr) == TIDSTORE_STORED);
        EXPECT(tidstore_compare_and_set(table, id, &expected, pointer(3)) == TIDSTORE_STORED);
        EXPECT(tidstore_compare_and_set(table, id, &expected, pointer(4)) == TIDSTORE_DIFFERED);
        EXPECT(expected == pointer(3) && tidstore_get(table, id) == pointer(3));
    }
    tidstore_destroy(table);
}

static void racing_creators_agree_and_see_the_winners_value() {
    void *table = tidstore_create();
    on_threads(4, [&](int) {
        for (uint64_t id = 0; id < 20000; id++) {
            void *winner = tidstore_get(table, id << 20);
            if (!winner) {
                uint64_t *ours = new uint64_t(id);
                if (tidstore_compare_and_set(table, id << 20, &winner, ours) == TIDSTORE_STORED) continue;
                delete ours;
            }
            EXPECT(*static_cast<uint64_t *>(winner) == id);
        }
    });
    int count = 0;
    tidstore_each(table, [](void *count, uint64_t, void *value) {
        ++*static_cast<int *>(count);
        delete static_cast<uint64_t *>(value);
    }, &count);
    EXPECT(count == 20000);
    tidstore_destroy(table);
}

static void values_outlive_their_threads_and_empty_slots_are_reused() {
    void *table = tidstore_create();
    std::set<void **> slots;
    for (std::uintptr_t thread = 1; thread <= 300; thread++) {
        std::thread([&] {
            void **slot = tidstore_own(table);
            EXPECT(!*slot && slot == tidstore_own(table));
            *slot = thread % 100 == 0 ? pointer(thread) : nullptr;
            slots.insert(slot);
        }).join();
    }
    auto kept = own_values(table);
    EXPECT(slots.size() == 3 && kept.size() == 3 && kept.rbegin()->first - kept.begin()->first == 200);
    EXPECT(kept.begin()->second == pointer(100) && kept.rbegin()->second == pointer(300));
    tidstore_destroy(table);
}

static void the_exit_hook_takes_each_value_and_ends_with_the_table() {
    static std::uintptr_t total;
    void *table = tidstore_create_with_exit_hook([](void *context, uint64_t, void *value) {
        *static_cast<std::uintptr_t *>(context) += reinterpret_cast<std::uintptr_t>(value);
    }, &total);
    for (int wave = 0; wave < 50; wave++) {
        on_threads(4, [&](int n) {
            EXPECT(!*tidstore_own(table));
            __atomic_store_n(tidstore_own(table), pointer(n), __ATOMIC_RELEASE);
            own_values(table);
        });
    }
    tidstore_without_exits(table, [](void *) { total += 1000; }, nullptr);
    EXPECT(total == 1300 && own_values(table).empty());
    std::thread([&] {
        *tidstore_own(table) = pointer(1);
        tidstore_destroy(table);
    }).join();
    EXPECT(total == 1300);
}

static void a_late_destructor_still_finds_its_value() {
    static void *table = tidstore_create();
    std::thread([] { tidstore_own(table); }).join();
    std::thread([] {
        *tidstore_own(table) = pointer(7);
        in_destructor_round(3, [] {
            // Another thread takes the area that this one has handed on, and keeps it meanwhile.
            std::promise<void> taken, done;
            std::thread other([&] {
                tidstore_own(table);
                taken.set_value();
                done.get_future().wait();
            });
            taken.get_future().wait();
            *tidstore_own(table) = static_cast<char *>(*tidstore_own(table)) + 1;
            done.set_value();
            other.join();
        });
    }).join();
    auto kept = own_values(table);
    EXPECT(kept.size() == 1 && kept.begin()->second == pointer(8));
    tidstore_destroy(table);
}

static void recycled_ids_differ_among_running_threads_and_come_back() {
    std::set<uint64_t> ids{tidstore_recycled_id()};
    for (int thread = 0; thread < 100; thread++) std::thread([&] { ids.insert(tidstore_recycled_id()); }).join();
    EXPECT(ids.size() == 2);
}

int main() {
    values_outlive_their_threads_and_empty_slots_are_reused();
    compare_and_set_stores_only_over_what_is_expected();
    racing_creators_agree_and_see_the_winners_value();
    the_exit_hook_takes_each_value_and_ends_with_the_table();
    a_late_destructor_still_finds_its_value();
    recycled_ids_differ_among_running_threads_and_come_back();

    // At exit only the table points to these, which LeakSanitizer must not call a leak.
    static void *never_destroyed = tidstore_create();
    std::thread([] {
        *tidstore_own(never_destroyed) = new int;
        tidstore_set(never_destroyed, 1, new int);
    }).join();
}
