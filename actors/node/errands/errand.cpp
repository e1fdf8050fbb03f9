#include "actors/node/errands/errand.hpp"

#include <charconv>

#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr std::chrono::minutes longest_errand{10};
constexpr std::size_t line_limit = 1024;
constexpr std::size_t record_size = 16384;

}  // namespace

Errand::Errand(TlsSocket socket, Duration patience, const StopSignal& stopping)
    : socket_(std::move(socket)),
      patience_(patience),
      deadline_(Clock::now() + longest_errand),
      stopping_(stopping) {}

void Errand::ask(const std::string& request, std::uint64_t limit, const Sink& sink) {
  write(request + '\n');
  const std::string answer = read_line();
  const std::string verdict = answer.substr(0, answer.find(' '));
  const std::string rest = answer.substr(std::min(answer.size(), verdict.size() + 1));
  std::uint64_t left = 0;
  if (verdict != "ok" ||
      std::from_chars(rest.data(), rest.data() + rest.size(), left).ec != std::errc{}) {
    throw Error(verdict == "refused" ? Error::Kind::forbidden : Error::Kind::unavailable,
                "the master says: " + printable(rest));
  }
  if (left > limit) {
    throw Error(Error::Kind::too_large,
                fmt::format("the master's answer has more than {} bytes", limit));
  }
  for (std::string space(record_size, '\0'); left > 0;) {
    const std::size_t count = persist([&] {
      return socket_.read({space.data(), std::min<std::uint64_t>(left, space.size())});
    });
    sink({space.data(), count});
    left -= count;
  }
}

std::string Errand::read_line() {
  const auto due = Clock::now() + patience_;  // For the whole line, or a trickle could hold on.
  for (std::string line; line.size() < line_limit && Clock::now() < due;) {
    char next = 0;
    persist([&] { return socket_.read({&next, 1}); });
    if (next == '\n') {
      return line;
    }
    line += next;
  }
  throw Error(Error::Kind::unavailable, "its line is too long or too slow");
}

void Errand::write(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(persist([&] { return socket_.write(bytes); }));
  }
}

std::size_t Errand::persist(const std::function<std::size_t()>& move) {
  const auto due = std::min(deadline_, Clock::now() + patience_);
  while (!stopping_.is_raised() && Clock::now() < due) {
    if (const std::size_t count = move()) {
      return count;
    }
    stopping_.await(socket_.fd(), socket_.awaited(), due);
  }
  throw Error(Error::Kind::unavailable,
              stopping_.is_raised() ? "this node is stopping" : "it did not answer in time");
}

}  // namespace drover
