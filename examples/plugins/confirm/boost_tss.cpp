// Without tidbench: a new thread_specific_ptr at the address of a destroyed one shows a living thread
// the old one's value. Exits with 0 if it does.
#include <boost/thread/tss.hpp>
#include <optional>
#include <thread>

int main() {
    std::optional<boost::thread_specific_ptr<int>> slot(std::in_place);
    slot->reset(new int(7));
    std::thread([&] { slot.emplace(); }).join();
    return !slot->get();
}
