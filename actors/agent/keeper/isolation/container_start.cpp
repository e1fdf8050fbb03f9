#include "actors/agent/keeper/isolation/container_start.hpp"

#include <fmt/format.h>

#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration service_patience = 2min;
constexpr Duration service_pause = 250ms;

}  // namespace

void ContainerStart::run(const Sandbox::Layout& layout) {
  const std::string image = podman_.reference(job_.image);
  output_.say("Using the image " + image);
  must(podman_.start(layout), "start the image " + image);
  processes_.contain({must(podman_.describe(), "find its container"), podman_.execute()});
  for (const Service& service : job_.services) {
    output_.say(fmt::format("Starting the service {} from {}", service.name,
                            podman_.reference(service.image)));
    must(podman_.start(service), "start the service " + service.name);
  }
  loop_.set_step_limit(service_patience);
  std::ranges::for_each(job_.services, std::bind_front(&ContainerStart::await, this));
  loop_.set_step_limit({});
}

void ContainerStart::await(const Service& service) {
  while (!service.ready.empty() && !call(podman_.ask_if_ready(service), Shown::nothing)) {
    const bool is_late = loop_.is_step_overdue();
    if (is_late || call(podman_.ask_if_running(service), Shown::errors) == "false\n") {
      loop_.set_step_limit({});
      call(podman_.show_last_lines(service), Shown::all);
      throw Error(Error::Kind::unavailable,
                  fmt::format("the service {} {}; the log has its last lines", service.name,
                              is_late ? "was not ready after " + describe_duration(service_patience)
                                      : "has ended"));
    }
    loop_.wait(service_pause);
  }
}

std::optional<std::string> ContainerStart::call(Command command, Shown shown) {
  const File log = output_.open_sink();
  const Fd printed = memory_file("");
  command.output = shown == Shown::all ? log.fd() : shown == Shown::errors ? printed.get() : -1;
  command.errors = shown == Shown::nothing ? -1 : log.fd();
  processes_.start_step(
      command, [] {}, BuildProcesses::Place::podman);
  loop_.wait_until([this] {
    return processes_.step_status() || loop_.interruption() || loop_.is_step_overdue();
  });
  if (!processes_.step_status()) {
    loop_.end_processes();
  }
  output_.collect();
  if (loop_.interruption()) {
    throw Error(Error::Kind::unavailable, loop_.interruption()->why);
  }
  return processes_.step_status() == 0
             ? std::optional(read_file(fmt::format("/proc/self/fd/{}", printed.get())))
             : std::nullopt;
}

std::string ContainerStart::must(Command command, const std::string& purpose) {
  auto printed = call(std::move(command), Shown::errors);
  if (!printed) {
    throw Error(Error::Kind::unavailable, "podman could not " + purpose + "; the log says why");
  }
  return std::move(*printed);
}

}  // namespace drover
