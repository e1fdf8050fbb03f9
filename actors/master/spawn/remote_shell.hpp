// A POSIX shell on another machine, fed commands over one SSH connection.
//
// The login shell only has to start `sh`. Each answer ends with a random mark, so a greeting is
// never taken for one. Any command that fails ends the shell, so data that was meant for a command
// is never run. The shell also ends with its input, and ssh with it, however the master dies.
#pragma once

#include <string>
#include <string_view>

#include "actors/platform/process.hpp"
#include "messages/ids.hpp"
#include "messages/result.hpp"

namespace drover {

/// Every call blocks. It throws an Error that explains it if the shell ends or stays silent for a
/// minute, or once `stop` is readable.
class RemoteShell {
 public:
  RemoteShell(Command ssh, int stop);

  /// Waits until the login is complete.
  void log_in();
  /// Returns the script's output.
  std::string run(const std::string& script);

  /// Starts a script that reads what write() sends. It must read all of it, and no more.
  void begin(const std::string& script);
  void write(std::string_view bytes);
  /// Returns the output before `end`, and drops `end`.
  std::string read_until(const std::string& end);
  std::string finish() { return read_until(mark_ + "\n"); }

  /// For a watcher to read while no call is under way. Errors must come back to add_errors().
  Fd share_output() const;
  Fd share_errors() const;
  void add_errors(const std::string& text);

  /// The latest that ssh and the shell have written to standard error.
  const std::string& errors() const { return errors_; }
  /// The host's end of the tunnel, once the login is complete.
  std::optional<std::uint16_t> tunnel_port() const { return tunnel_port_; }

 private:
  void take_errors();
  void await(bool room_to_write);
  [[noreturn]] void fail();

  int stop_;
  std::string mark_;
  Pipe input_pipe_ = make_pipe();
  Pipe output_pipe_ = make_pipe();
  Pipe error_pipe_ = make_pipe();
  std::optional<Process> ssh_;
  std::string output_;
  std::string errors_;
  std::optional<std::uint16_t> tunnel_port_;
};

}  // namespace drover
