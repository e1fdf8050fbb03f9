#include "actors/master/spawn/remote_shell.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "actors/master/spawn/ssh_client.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

constexpr int silence_limit_ms = 60'000;
constexpr int last_words_ms = 1000;
/// Of each stream, only this much of the end is kept.
constexpr std::size_t kept_bytes = 64 * kibibyte;
constexpr int reads_of_a_pipeful = 64;

void append(std::string& text, std::string_view more) {
  text += more;
  text.erase(0, text.size() - std::min(text.size(), kept_bytes));
}

/// Empty if the pipe has ended.
Fd copy_of(const Fd& pipe) { return Fd(::fcntl(pipe.get(), F_DUPFD_CLOEXEC, 0)); }

/// Reads once, and closes a pipe that has ended.
void take(Fd& pipe, std::string& text) {
  std::array<char, 16 * kibibyte> buffer{};
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) {
    append(text, {buffer.data(), static_cast<std::size_t>(count)});
  } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
    pipe.reset();
  }
}

bool is_readable(int descriptor, int patience_ms) {
  pollfd wanted{descriptor, POLLIN};
  return ::poll(&wanted, 1, patience_ms) > 0;
}

}  // namespace

RemoteShell::RemoteShell(Command ssh, int stop) : stop_(stop), mark_(random_hex(16)) {
  const Fd input = std::move(input_pipe_.read);
  const Fd output = std::move(output_pipe_.write);
  const Fd errors = std::move(error_pipe_.write);
  ssh.input = input.get();
  ssh.output = output.get();
  ssh.errors = errors.get();
  ssh_.emplace(ssh);
  for (const Fd* own : {&input_pipe_.write, &output_pipe_.read, &error_pipe_.read}) {
    ::fcntl(own->get(), F_SETFL, O_NONBLOCK);
  }
}

Fd RemoteShell::share_output() const { return copy_of(output_pipe_.read); }
Fd RemoteShell::share_errors() const { return copy_of(error_pipe_.read); }

void RemoteShell::add_errors(const std::string& text) { append(errors_, text); }

void RemoteShell::log_in() {
  run("set -e; unset CDPATH");
  // ssh has named the port by now, so that is at most a pipeful away.
  for (int reads = 0; reads < reads_of_a_pipeful && is_readable(error_pipe_.read.get(), 0);
       ++reads) {
    take_errors();
  }
}

void RemoteShell::take_errors() {
  take(error_pipe_.read, errors_);
  if (!tunnel_port_) {
    tunnel_port_ = tunnel_port_in(errors_);
  }
}

std::string RemoteShell::run(const std::string& script) {
  // Each script is one compound command, which a shell reads whole before it runs any of it.
  write(fmt::format("{{ {}\necho {}; }} </dev/null\n", script, mark_));
  return finish();
}

void RemoteShell::begin(const std::string& script) {
  write(fmt::format("{{ echo {1}; {0}\necho {1}; }}\n", script, mark_));
  finish();
}

void RemoteShell::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(input_pipe_.write.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN || errno == EINTR) {
      await(true);
    } else {
      fail();
    }
  }
}

std::string RemoteShell::read_until(const std::string& end) {
  while (output_.find(end) == std::string::npos) {
    await(false);
  }
  std::string answer = output_.substr(0, output_.find(end));
  output_.erase(0, answer.size() + end.size());
  return answer;
}

void RemoteShell::await(bool room_to_write) {
  if (!output_pipe_.read) {
    fail();
  }
  std::array<pollfd, 4> wanted{{{stop_, POLLIN},
                                {output_pipe_.read.get(), POLLIN},
                                {error_pipe_.read.get(), POLLIN},
                                {room_to_write ? input_pipe_.write.get() : -1, POLLOUT}}};
  if (::poll(wanted.data(), wanted.size(), silence_limit_ms) == 0) {
    throw Error(Error::Kind::unavailable, "the host's shell has not answered for a minute");
  }
  if (wanted[0].revents != 0) {
    throw Error(Error::Kind::unavailable, "the master has closed the connection");
  }
  if (wanted[1].revents != 0) {
    take(output_pipe_.read, output_);
  }
  if (wanted[2].revents != 0) {
    take_errors();
  }
}

void RemoteShell::fail() {
  const auto deadline = std::chrono::steady_clock::now() + Duration(last_words_ms);
  while (error_pipe_.read && std::chrono::steady_clock::now() < deadline &&
         is_readable(error_pipe_.read.get(), last_words_ms)) {
    take(error_pipe_.read, errors_);
  }
  throw Error(Error::Kind::unavailable, explain_ssh_failure(errors_));
}

}  // namespace drover
