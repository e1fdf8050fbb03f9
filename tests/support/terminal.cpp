#include "tests/support/terminal.hpp"

#include <doctest/doctest.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "tests/support/eventually.hpp"

namespace drover::test {

Terminal::Terminal(Command command) {
  REQUIRE(::unlockpt(keyboard_.fd()) == 0);
  std::array<char, 64> name{};
  REQUIRE(::ptsname_r(keyboard_.fd(), name.data(), name.size()) == 0);
  const File terminal(name.data(), O_RDWR | O_NOCTTY);
  command.arguments.insert(command.arguments.begin(), {"/usr/bin/setsid", "--ctty", "--wait"});
  command.input = command.output = command.errors = terminal.fd();
  process_.emplace(command);
}

std::string Terminal::type(const std::string& keys, const std::string& awaited) {
  keyboard_.write(keys);
  const bool has_come = eventually([&] {
    std::array<char, 4096> room{};
    const ssize_t count = ::read(keyboard_.fd(), room.data(), room.size());
    unread_.append(room.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return unread_.find(awaited) != std::string::npos;
  });
  REQUIRE_MESSAGE(has_come, awaited, " is not in ", unread_);
  std::string shown = unread_.substr(0, unread_.find(awaited));
  unread_.erase(0, shown.size() + awaited.size());
  return shown;
}

bool Terminal::is_raw() const {
  termios modes{};
  return ::tcgetattr(keyboard_.fd(), &modes) == 0 && (modes.c_lflag & ICANON) == 0;
}

int Terminal::wait() {
  REQUIRE(eventually([&] { return process_->poll().has_value(); }));
  return process_->wait();
}

}  // namespace drover::test
