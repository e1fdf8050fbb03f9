#include "tools/cli/command.hpp"

#include <fmt/core.h>

#include "config/wording.hpp"
#include "messages/build.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/parser.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/message.hpp"

namespace drover::cli {

std::optional<std::uint64_t> Arguments::number(const std::string& name, std::uint64_t least,
                                               std::uint64_t most) const {
  if (!has(name)) {
    return std::nullopt;
  }
  const auto number = result_of([&] { return http::parse_number(name, at(name)); });
  if (!number || number.value() < least || number.value() > most) {
    throw UsageError(fmt::format("{} must be a whole number from {} {}, not {}", name, least,
                                 most == INT64_MAX ? "up" : fmt::format("to {}", most),
                                 wording::quote(at(name))));
  }
  return number.value();
}

int execute(const std::vector<std::string>& words, const Arguments& inherited) {
  Invocation invocation;
  // Every other status of a build belongs to its steps.
  const auto status = [&](int usual) {
    const Command* command = invocation.command;
    return command != nullptr && command->kind == Command::Kind::build ? exit_fault : usual;
  };
  try {
    invocation = parse_command_line(words, inherited);
    if (!invocation.fault.empty()) {
      throw UsageError(invocation.fault);
    }
    if (!invocation.help.empty()) {
      print(invocation.help);
      return 0;
    }
    return invocation.command->run(invocation.arguments);
  } catch (const UsageError& error) {
    say(fmt::format("{} (see `{}{}--help`)", error.what(), inherited.in_console ? "" : "drover ",
                    invocation.command != nullptr ? invocation.command->name + " " : ""));
    return status(exit_usage);
  } catch (const std::exception& error) {
    say(error.what());
    return status(exit_failed);
  } catch (const Interrupted&) {
    return exit_cancelled;
  } catch (const OutputClosed&) {
    if (inherited.in_console) {
      throw;
    }
    return status(0);
  }
}

}  // namespace drover::cli
