#include "actors/agent/keeper/isolation/namespaces.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "actors/platform/process.hpp"
#include "messages/result.hpp"

namespace drover {

Fd socket_inside(const std::function<bool()>& enter) {
  Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto child = static_cast<pid_t>(::syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0));
  if (child == 0) {  // It shares this process's descriptors.
    const int inner = enter() ? ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    ::_exit(::dup3(inner, socket.get(), O_CLOEXEC) >= 0 && ::close(inner) == 0 ? 0 : 1);
  }
  if (child < 0 || wait_for_process(child) != 0) {
    throw Error(Error::Kind::unavailable, "cannot make a socket in the steps' network");
  }
  return socket;
}

}  // namespace drover
