#include "actors/platform/process.hpp"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/syscall.h>
#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <csignal>
#include <sstream>
#include <system_error>

namespace drover {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

class SpawnOptions {
 public:
  explicit SpawnOptions(const Command& command) {
    ::posix_spawn_file_actions_init(&actions);
    int next = 0;
    for (const int source : {command.input, command.output, command.errors}) {
      if (source < 0) {
        ::posix_spawn_file_actions_addopen(&actions, next++, "/dev/null", O_RDWR, 0);
      } else {
        ::posix_spawn_file_actions_adddup2(&actions, source, next++);
      }
    }
    if (command.extra >= 0) {
      ::posix_spawn_file_actions_adddup2(&actions, command.extra, next++);
    }
    ::posix_spawn_file_actions_addclosefrom_np(&actions, next);
    if (!command.folder.empty()) {
      ::posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
    }

    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes,
                               POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;
  ~SpawnOptions() {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

/// Nothing if the process has gone meanwhile.
std::optional<pid_t> parent_of(const fs::path& process) {
  try {
    const std::string stat = read_file(process / "stat");
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));  // A name may hold parentheses.
    char state = 0;
    pid_t parent = 0;
    return fields >> state >> parent ? std::optional(parent) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

rlimit open_file_limits() {
  rlimit limits{};
  ::getrlimit(RLIMIT_NOFILE, &limits);
  return limits;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

pid_t start_process(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  const std::string program = command.program.empty() ? arguments.at(0) : command.program.string();
  const SpawnOptions options(command);
  pid_t child = 0;
  if (const int error =
          ::posix_spawn(&child, program.c_str(), &options.actions, &options.attributes,
                        pointers_to(arguments).data(), pointers_to(variables).data())) {
    throw std::system_error(error, std::generic_category(), "cannot start " + arguments.at(0));
  }
  return child;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int wait_for_process(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) {
      throw_errno("cannot wait for process " + std::to_string(child));
    }
  }
  return shell_status(status);
}

Process::~Process() {
  if (!status_) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
}

void Process::signal(int number) const {
  if (!status_) {
    ::kill(pid_, number);
  }
}

std::optional<int> Process::poll() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = shell_status(status);
  }
  return status_;
}

int Process::wait() {
  if (!status_) {
    status_ = wait_for_process(pid_);
  }
  return *status_;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno("cannot make a pipe");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

Environment inherited_environment() {
  Environment environment = current_environment();
  std::erase_if(environment, [](const auto& entry) { return entry.first.starts_with("DROVER_"); });
  return environment;
}

Fd handle_of(pid_t process) { return Fd(static_cast<int>(::syscall(SYS_pidfd_open, process, 0))); }

std::vector<pid_t> descendants_of(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (const auto parent = pid > 0 ? parent_of(entry.path()) : std::nullopt) {
      children.emplace(*parent, pid);
    }
  }
  std::vector<pid_t> found{root};
  for (std::size_t next = 0; next < found.size(); ++next) {
    while (auto child = children.extract(found[next])) {
      found.push_back(child.mapped());
    }
  }
  found.erase(found.begin());
  return found;
}

std::optional<fs::path> find_program(const std::string& name, const std::string& search_path) {
  std::istringstream folders(search_path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder) / name;
    if (::access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::string shell_word(std::string_view text) {
  return "'" + boost::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string boot_id() {
  const std::string text = read_file("/proc/sys/kernel/random/boot_id");
  return text.substr(0, text.find('\n'));
}

std::uint64_t raise_open_file_limit() {
  static const std::uint64_t original = open_file_limits().rlim_cur;
  set_open_file_limit(RLIM_INFINITY);
  return original;
}

void set_open_file_limit(std::uint64_t limit) {
  rlimit limits = open_file_limits();
  limits.rlim_cur = std::min<rlim_t>(limit, limits.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limits);
}

}  // namespace drover
