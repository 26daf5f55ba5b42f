// A correct table that does all that a scheduler could trip over. A thread that starts when the library
// is loaded makes some writes, and writers wait for it on a condition variable, with a timeout and with
// signals blocked. Readers share a lock. Small tables go to a bounded cache when they are destroyed.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <tidbench.hpp>

namespace {

class Server {
    std::mutex lock;
    std::condition_variable changed;
    std::deque<std::function<void()>> jobs;
    uint64_t submitted = 0, finished = 0;

    void serve() {
        std::unique_lock guard(lock);
        for (;; changed.notify_all()) {
            changed.wait(guard, [&] { return !jobs.empty(); });
            jobs.front()();
            jobs.pop_front();
            finished++;
        }
    }

public:
    Server() { std::thread(&Server::serve, this).detach(); }

    void run(std::function<void()> job) {
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        std::unique_lock guard(lock);
        jobs.push_back(std::move(job));
        uint64_t ticket = ++submitted;
        changed.notify_all();
        while (!changed.wait_for(guard, std::chrono::milliseconds(5), [&] { return finished >= ticket; })) {}
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    }
};

Server &server = *new Server;

void remember(std::map<uint64_t, void *> &&old) {
    static std::mutex lock;
    static auto &recent = *new std::deque<std::map<uint64_t, void *>>;
    std::lock_guard guard(lock);
    recent.push_back(std::move(old));
    if (recent.size() > 300) recent.pop_front();
}

struct Table {
    std::shared_mutex lock;
    std::map<uint64_t, void *> values;

    ~Table() {
        if (values.size() < 100) remember(std::move(values));
    }

    void *get(uint64_t id) {
        std::shared_lock guard(lock);
        auto found = values.find(id);
        return found == values.end() ? nullptr : found->second;
    }

    void set(uint64_t id, void *value) {
        auto write = [=] {
            std::unique_lock guard(lock);
            if (value) values[id] = value;
            else values.erase(id);
        };
        if (id % 16 == 1) server.run(write);
        else write();
    }

    void each(tidbench::Visitor visit) {
        std::shared_lock guard(lock);
        for (auto [id, value] : values) visit(id, value);
    }
};

}  // namespace

TIDBENCH_PLUGIN(Table, "server")
