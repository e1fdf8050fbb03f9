#include "actors/agent/keeper/isolation/container.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "actors/agent/keeper/isolation/namespaces.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// Empty if it has ended.
fs::path namespace_of(pid_t process) {
  boost::system::error_code ended;
  return fs::read_symlink(fmt::format("/proc/{}/ns/pid", process), ended);
}

}  // namespace

Container::Container(const std::string& description, Command execute)
    : execute_(std::move(execute)) {
  const auto facts = nlohmann::json::parse(description);
  for (const std::string variable : facts.at("env")) {
    const std::size_t sign = variable.find('=');
    environment_[variable.substr(0, sign)] = variable.substr(sign + 1);
  }
  first_ = facts.at("pid");
  handle_ = handle_of(first_);
  namespace_ = namespace_of(first_);
  if (!handle_ || namespace_.empty()) {
    throw Error(Error::Kind::unavailable, "its container ended at once; an image needs a /bin/sh");
  }
  own_ = descendants_of(first_);
  own_.push_back(first_);
}

/// The variables go in a script, since podman would store those that it is given, secrets and all.
/// The output passes podman by, so what a step leaves running can go on writing.
pid_t Container::start(const Command& command) const {
  std::string script = "exec >&3 2>&3 3>&-\n";
  for (const auto& variable : command.environment) {
    if (std::ranges::count(environment_, variable) == 0) {
      script += "export " + shell_word(variable.first + "=" + variable.second) + "\n";
    }
  }
  script += "cd " + shell_word(command.folder.string()) + " && exec";
  for (const std::string& argument : command.arguments) {
    script += " " + shell_word(argument);
  }
  const Fd input = memory_file(script + " </dev/null\n");
  Command outside = execute_;
  outside.input = input.get();
  outside.errors = command.errors;
  outside.extra = command.output;
  return start_process(outside);
}

std::vector<pid_t> Container::processes() const {
  std::vector<pid_t> found = descendants_of(::getpid());  // The keeper inherits podman's monitors.
  std::erase_if(found, [this](pid_t process) {
    return std::ranges::count(own_, process) > 0 || namespace_of(process) != namespace_;
  });
  return found;
}

Fd Container::make_socket() const {
  return socket_inside([this] {
    return ::setns(handle_.get(), CLONE_NEWNET | (::geteuid() == 0 ? 0 : CLONE_NEWUSER)) == 0;
  });
}

}  // namespace drover
