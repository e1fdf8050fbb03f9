#include "actors/agent/keeper/isolation/sandbox.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "actors/agent/keeper/isolation/namespaces.hpp"
#include "messages/attempt.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto system_folders = std::to_array(
    {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"});
constexpr int patience_ms = 30'000;
constexpr std::size_t remark_bytes = 500;

fs::path real(const fs::path& path) {
  boost::system::error_code missing;
  return fs::canonical(path, missing);
}

bool is_below(const fs::path& path, const fs::path& folder) {
  return (path.string() + "/").starts_with(folder.string() + "/");
}

/// Later mounts cover earlier ones.
std::vector<std::string> arguments_for(const Sandbox::Layout& layout) {
  std::vector<std::string> words{"bwrap",         "--unshare-user", "--unshare-pid",
                                 "--unshare-ipc", "--as-pid-1",     "--cap-drop",
                                 "ALL",           "--info-fd",      "3"};
  const auto add = [&](std::initializer_list<fs::path> more) {
    std::ranges::transform(more, std::back_inserter(words),
                           [](const fs::path& word) { return word.string(); });
  };
  const auto show = [&](const char* option, const std::vector<fs::path>& paths) {
    std::ranges::for_each(paths, [&](const fs::path& path) { add({option, path, path}); });
  };
  if (!layout.has_network) {
    add({"--unshare-net"});
  }
  add({"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"});
  std::vector<fs::path> shown(system_folders.begin(), system_folders.end());
  if (const fs::path resolver = real("/etc/resolv.conf");
      !resolver.empty() && !is_below(resolver, "/etc")) {
    shown.push_back(resolver);
  }
  show("--ro-bind-try", shown);
  if (const fs::path home = current_environment()["HOME"];
      home.is_absolute() && real(home).has_relative_path()) {
    add({"--tmpfs", home});
  }
  show("--ro-bind-try", layout.given);
  shown.insert(shown.end(), layout.given.begin(), layout.given.end());
  for (const fs::path& secret : layout.hidden) {
    for (const fs::path& folder : shown) {
      if (const fs::path source = real(folder); !source.empty() && is_below(real(secret), source)) {
        add({"--tmpfs", folder / real(secret).lexically_relative(source)});
      }
    }
  }
  show("--ro-bind-try", layout.readable);
  for (const fs::path& file : layout.blanked) {
    if (fs::exists(file)) {
      add({"--ro-bind", "/dev/null", file});
    }
  }
  show("--bind", layout.writable);
  // A process that ignores SIGCHLD has its orphans reaped for it.
  add({"--remount-ro", "/", "/usr/bin/env", "--ignore-signal=CHLD", "/bin/cat"});
  return words;
}

std::string content_of(const Fd& file) {
  std::string text(remark_bytes, '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(0, ::pread(file.get(), text.data(), text.size(), 0))));
  return text;
}

bool becomes_readable(const Fd& descriptor) {
  pollfd source{descriptor.get(), POLLIN, 0};
  return ::poll(&source, 1, patience_ms) == 1;
}

bool echoes(const Fd& line) {
  char byte = '.';
  return ::send(line.get(), &byte, 1, MSG_NOSIGNAL) == 1 && becomes_readable(line) &&
         ::read(line.get(), &byte, 1) == 1;
}

/// Entering a user namespace gives every capability in it, and root would keep them.
bool drop_privileges() {
  int capability = 0;
  while (::prctl(PR_CAPBSET_DROP, capability) == 0) {
    ++capability;
  }
  return errno == EINVAL && capability > 0 && ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

}  // namespace

Sandbox::Sandbox(const Layout& layout) : has_network_(layout.has_network) {
  const auto program = find_program("bwrap", current_environment()["PATH"] + ":/usr/bin");
  if (!program) {
    throw Error(Error::Kind::unavailable, "bubblewrap is not installed");
  }
  std::array<int, 2> ends{};  // Unlike a pipe, a socket can't be opened again through /proc.
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot make a socket");
  }
  line_ = Fd(ends[0]);
  const Fd remarks = memory_file("");
  const Fd facts = memory_file("");
  {
    const Fd far(ends[1]);
    bubblewrap_ = start_process({.arguments = arguments_for(layout),
                                 .input = far.get(),
                                 .output = far.get(),
                                 .errors = remarks.get(),
                                 .extra = facts.get(),
                                 .program = *program});
  }
  bubblewrap_handle_ = handle_of(bubblewrap_);
  // The first echo proves that the mounts are made, and the second that the handle is of that
  // process, and not of a later one with its number.
  if (echoes(line_)) {
    first_ = nlohmann::json::parse(content_of(facts)).at("child-pid");
    handle_ = handle_of(first_);
  }
  if (!handle_ || !echoes(line_)) {
    end();
    const std::string said = content_of(remarks);
    throw Error(Error::Kind::unavailable,
                said.empty() ? "bubblewrap doesn't start" : said.substr(0, said.find('\n')));
  }
}

Sandbox::~Sandbox() { end(); }

/// bubblewrap ends once it has reaped the first process, which is gone only when all others are.
void Sandbox::end() {
  ::syscall(SYS_pidfd_send_signal, (handle_ ? handle_ : bubblewrap_handle_).get(), SIGKILL, nullptr,
            0);
  if (bubblewrap_handle_ && becomes_readable(bubblewrap_handle_)) {
    siginfo_t ending{};
    ::waitid(P_PIDFD, static_cast<id_t>(bubblewrap_handle_.get()), &ending, WEXITED);
  }
}

bool Sandbox::enter(bool with_its_network) const {
  return ::setns(handle_.get(), CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC |
                                    (with_its_network && !has_network_ ? CLONE_NEWNET : 0)) == 0;
}

pid_t Sandbox::start(Command command, const std::function<void()>& prepare,
                     bool needs_network) const {
  // With a program of the system in between, /proc/self/exe can't name this one.
  command.arguments.insert(command.arguments.begin(), {"/usr/bin/nice", "-n0", "--"});
  const pid_t child = ::fork();
  if (child < 0) {
    throw_errno("cannot start a process");
  }
  if (child == 0) {
    const auto status = result_of([&] {
      // Until it runs the command, the new process shares this one's memory and descriptors.
      if (!enter(!needs_network) || ::prctl(PR_SET_DUMPABLE, 0) != 0 || !drop_privileges()) {
        throw_errno("cannot enter the sandbox");
      }
      prepare();
      const pid_t step = start_process(command);
      ::close_range(0, ~0U, 0);  // Others take the end of some for the end of the keeper.
      return wait_for_process(step);
    });
    if (!status) {
      const std::string why = std::string(status.error().what()) + "\n";
      std::ignore = ::write(command.errors, why.data(), why.size());
    }
    ::_exit(status ? status.value() : exit_fault);
  }
  return child;
}

Fd Sandbox::make_socket() const {
  return socket_inside([this] { return enter(true); });
}

const std::string& sandbox_trouble() {
  static const auto trouble = []() -> std::string {
    const auto tried = result_of([] { Sandbox({.has_network = false}).make_socket(); });
    return tried ? "" : tried.error().what();
  }();
  return trouble;
}

}  // namespace drover
