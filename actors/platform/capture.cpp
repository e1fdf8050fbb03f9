#include "actors/platform/capture.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace drover {
namespace {

constexpr std::size_t errors_bytes = 16384;
constexpr std::size_t block_bytes = 16384;

Capture::End read_all(const Process& child, const Fd& pipe, const CaptureLimits& limits,
                      const StopSignal& stop, std::string& output) {
  const auto deadline = std::chrono::steady_clock::now() + limits.time;
  for (std::array<char, block_bytes> block{}; stop.await(pipe.get(), POLLIN, deadline);) {
    const ssize_t count = ::read(pipe.get(), block.data(), block.size());
    if (count == 0) {
      const Fd end = handle_of(child.pid());  // It may close its output and go on.
      return !end || stop.await(end.get(), POLLIN, deadline) ? Capture::End::exited
                                                             : Capture::End::late;
    }
    output.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (output.size() > limits.output_bytes) {
      output.resize(limits.output_bytes);
      return Capture::End::too_long;
    }
  }
  return Capture::End::late;
}

}  // namespace

Capture capture(Command command, std::string_view input, const CaptureLimits& limits,
                const StopSignal& stop) {
  const Fd given = memory_file(input);
  // Unlike a pipe, it holds nobody up when it is full, or when a grandchild keeps it open.
  std::string errors(errors_bytes, '\0');
  const Fd complaints = memory_file(errors);
  ::fcntl(complaints.get(), F_ADD_SEALS, F_SEAL_GROW);
  Pipe pipe = make_pipe();
  command.input = given.get();
  command.output = pipe.write.get();
  command.errors = complaints.get();
  Process child(command);
  pipe.write.reset();

  Capture captured;
  captured.end = read_all(child, pipe.read, limits, stop, captured.output);
  if (captured.end != Capture::End::exited) {
    ::kill(-child.pid(), SIGKILL);
  }
  captured.status = child.wait();
  if (::pread(complaints.get(), errors.data(), errors.size(), 0) > 0) {
    captured.errors = errors.substr(0, errors.find('\0'));
  }
  return captured;
}

}  // namespace drover
