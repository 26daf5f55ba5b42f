// The grid of src/grid.rs, in C++. It is built into a program, and also as a library that the program loads.
//
// Usage: grid LIBRARY SEED TABLES...
#include <folly/ThreadLocal.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <tidstore.h>
#include <tidstore.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <dlfcn.h>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr std::size_t hot_lookups = 20000, evicting_bytes = 8 << 20, rounds = 201;
// A process has 1024 pthread keys, and two of the rivals take one for each table.
constexpr std::size_t most_tables_with_keys = 480;

struct Ours {
    tidstore::per_thread<long> table;
    long &own() { return table.local(); }
};

struct OursFromC {
    void *table = tidstore_create();
    ~OursFromC() { tidstore_destroy(table); }
    long &own() { return *reinterpret_cast<long *>(tidstore_own(table)); }
};

struct Folly {
    folly::ThreadLocal<long> table;
    long &own() { return *table; }
};

template <tbb::ets_key_usage_type Keys> struct Tbb {
    tbb::enumerable_thread_specific<long, tbb::cache_aligned_allocator<long>, Keys> table;
    long &own() { return table.local(); }
};

struct Key {
    pthread_key_t key;
    long value; // Only one thread runs, so this serves as its value.
    Key() {
        if (pthread_key_create(&key, nullptr) != 0) std::abort();
    }
    ~Key() { pthread_key_delete(key); }
    long &own() {
        void *found = pthread_getspecific(key);
        if (!found) pthread_setspecific(key, found = &value);
        return *static_cast<long *>(found);
    }
};

struct Floor {
    long value;
    long &own() { return value; }
};

template <class Table> __attribute__((noinline)) void store_in_each(const std::vector<Table *> &order, long mark) {
#pragma GCC unroll 4
    for (Table *table : order) const_cast<volatile long &>(table->own()) = mark;
}

double nanoseconds() {
    static const auto first = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - first).count();
}

// A function that times one pass, less the clock's own time.
template <class Table> std::function<double()> pass(std::size_t count, bool cold, unsigned seed) {
    std::shared_ptr<Table[]> tables(new Table[count]);
    std::vector<Table *> once(count), order;
    std::iota(once.begin(), once.end(), tables.get());
    store_in_each(once, 0);
    std::shuffle(once.begin(), once.end(), std::mt19937(seed));
    do order.insert(order.end(), once.begin(), once.end());
    while (!cold && order.size() < hot_lookups);

    return [tables, order, cold, mark = 0L, evicting = std::vector<char>(evicting_bytes, 1)]() mutable {
        if (cold) {
            for (std::size_t at = 0; at < evicting.size(); at += 64) (void)+const_cast<volatile char &>(evicting[at]);
        } else {
            store_in_each(order, mark);
        }
        nanoseconds();
        double before = nanoseconds(), start = nanoseconds();
        store_in_each(order, ++mark);
        double end = nanoseconds();
        if (order.back()->own() != mark) std::abort();
        return (end - start - (start - before)) / order.size();
    };
}

// The mean of the middle half.
double typical(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    auto quarter = times.size() / 4;
    return std::accumulate(times.begin() + quarter, times.end() - quarter, 0.0) / (times.size() - 2 * quarter);
}

enum Rival { ours, ours_from_c, with_floor, with_folly, tbb_hashed, tbb_keyed, with_keys, rivals };
using Times = std::array<double, rivals>;

} // namespace

// Each rival's time for a lookup, in nanoseconds; infinite for those that cannot have so many tables.
extern "C" void time_cell(std::size_t count, bool cold, unsigned seed, double *times) {
    std::vector<std::function<double()>> passes{pass<Ours>(count, cold, seed), pass<OursFromC>(count, cold, seed),
                                                pass<Floor>(count, cold, seed), pass<Folly>(count, cold, seed),
                                                pass<Tbb<tbb::ets_no_key>>(count, cold, seed)};
    if (count <= most_tables_with_keys) {
        passes.push_back(pass<Tbb<tbb::ets_key_per_instance>>(count, cold, seed));
        passes.push_back(pass<Key>(count, cold, seed));
    }
    std::vector<std::vector<double>> results(passes.size());
    std::vector<std::size_t> turns(passes.size());
    std::iota(turns.begin(), turns.end(), 0);
    std::mt19937 random(seed);
    for (std::size_t round = 0; round < rounds; round++) {
        std::shuffle(turns.begin(), turns.end(), random);
        for (std::size_t rival : turns) results[rival].push_back(passes[rival]());
    }
    std::fill_n(times, rivals, INFINITY);
    std::transform(results.begin(), results.end(), times, typical);
}

int main(int count, char **arguments) {
    void *library = count > 3 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
    if (!library) return std::fputs("run this through scripts/own-slots\n", stderr), 2;
    auto loaded = reinterpret_cast<decltype(&time_cell)>(dlsym(library, "time_cell"));

    std::puts("\nLookups from C++, in ns:");
    std::puts("| in | tables | cache | folly | oneTBB | pthread keys | per_thread | ratio | tidstore_own | floor |");
    double log_sum = 0;
    for (auto function : {time_cell, loaded}) {
        for (bool cold : {false, true}) {
            for (int size = 3; size < count; size++) {
                Times times;
                function(std::stoul(arguments[size]), cold, std::stoul(arguments[2]), times.data());
                double ratio = *std::min_element(times.begin() + with_folly, times.end()) / times[ours];
                log_sum += std::log(ratio);
                std::printf("| %s | %s | %s | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f |\n",
                            function == loaded ? "library" : "executable", arguments[size], cold ? "cold" : "hot",
                            times[with_folly], std::min(times[tbb_hashed], times[tbb_keyed]), times[with_keys],
                            times[ours], ratio, times[ours_from_c], times[with_floor]);
            }
        }
    }
    std::printf("Geometric mean against the best peer in each cell: %.2f\n", std::exp(log_sum / (4 * (count - 3))));
}
