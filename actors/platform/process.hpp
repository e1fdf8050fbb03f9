// Starting child processes with nothing inherited by accident, and finding descendants.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

using Environment = std::map<std::string, std::string>;

Environment current_environment();
/// The same without drover's own variables, which may hold tokens.
Environment inherited_environment();

struct Command {
  std::vector<std::string>
      arguments;  ///< The first is the program's path, unless `program` is set.
  Environment environment;
  fs::path folder;  ///< Empty for the parent's.
  int input = -1;   ///< -1 for /dev/null, as for the next two.
  int output = -1;
  int errors = -1;
  int extra = -1;  ///< Becomes descriptor 3.
  fs::path program;
};

/// Starts the command in a session of its own, with default signal handling and no descriptors but
/// those it names. The caller must reap it.
pid_t start_process(const Command& command);

/// Waits for a child. Returns its status as a shell would: 128 + N after signal N.
int wait_for_process(pid_t child);
int shell_status(int wait_status);

/// Becomes readable when the process ends, and never comes to mean another.
Fd handle_of(pid_t process);

/// A child that is killed and reaped when its owner goes.
class Process {
 public:
  explicit Process(const Command& command) : pid_(start_process(command)) {}
  Process(Process&& other) noexcept : pid_(other.pid_), status_(std::exchange(other.status_, 0)) {}
  Process& operator=(Process&&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  /// Its status, if it has ended.
  std::optional<int> poll();
  int wait();

 private:
  pid_t pid_;
  std::optional<int> status_;
};

struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();

/// Every living process below `root`, parents first.
std::vector<pid_t> descendants_of(pid_t root);

/// Looks `name` up in a list of folders like $PATH.
std::optional<fs::path> find_program(const std::string& name, const std::string& search_path);

/// The text in quotes, so that a shell takes it for one word and expands nothing.
std::string shell_word(std::string_view text);

std::string host_name();

/// Changes each time this machine starts.
std::string boot_id();

/// Raises the limit on open files as far as allowed. Returns the limit that the process began with.
std::uint64_t raise_open_file_limit();
void set_open_file_limit(std::uint64_t limit);

}  // namespace drover
