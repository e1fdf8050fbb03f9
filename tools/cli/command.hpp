// What a command is. One table of them drives the command line, its help and the console.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "messages/result.hpp"

namespace drover::cli {

constexpr int exit_failed = 1;
constexpr int exit_usage = 2;

/// The command was typed wrongly, so nothing was tried.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What was typed, under each operand's name ("JOB") and each option's long name ("--json").
struct Arguments {
  std::map<std::string, std::vector<std::string>> values;
  std::vector<std::string> program;  ///< The words after "--", for a command that takes them.
  bool in_console = false;
  /// By file name, what the console has read already. A pipe gives its token only once.
  std::map<std::string, std::string> tokens;

  bool has(const std::string& name) const { return values.contains(name); }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values.at(name) : std::vector<std::string>();
  }
  std::optional<std::string> find(const std::string& name) const {
    return has(name) ? std::optional(values.at(name).back()) : std::nullopt;
  }
  /// For a required operand.
  const std::string& at(const std::string& name) const { return values.at(name).back(); }

  /// Sets `target` if the argument was given. What `parse` refuses becomes a UsageError.
  template <class Target, class Parse>
  void read(const std::string& name, Target& target, Parse parse) const {
    try {
      if (has(name)) {
        target = parse(at(name));
      }
    } catch (const Error& error) {
      throw UsageError(name + ": " + error.what());
    }
  }
  /// The same for a whole number.
  std::optional<std::uint64_t> number(const std::string& name, std::uint64_t least = 0,
                                      std::uint64_t most = INT64_MAX) const;
};

/// An operand ("JOB") or an option ("--json", or "-p,--parameter" with a short name).
struct Parameter {
  enum class Count : std::uint8_t { optional, one, any, at_least_one };

  std::string name;
  std::string help;
  std::string value;  ///< What an option's value is called. Empty for a flag.
  Count count = Count::optional;
  bool writes = false;  ///< With it, a command that has --json does more than show something.

  std::string long_name() const { return name.substr(name.find(',') + 1); }
};

struct Command {
  enum class Kind : std::uint8_t {
    client,   ///< Talks to a master, so it takes --url, --token-file and --home.
    build,    ///< A client that takes "-- COMMAND...", and whose own failures all exit with 125.
    console,  ///< A client that the console doesn't offer.
    process,  ///< Works on a home, and not through a master. Not in the console either.
  };

  std::string name;  ///< "jobs", or "jobs add", which must come after it in the table.
  std::string summary;
  std::string example;
  int (*run)(const Arguments&) = nullptr;
  std::vector<Parameter> parameters;
  Kind kind = Kind::client;

  bool is_in_console() const { return kind == Kind::client || kind == Kind::build; }
};

const std::vector<Command>& command_table();
/// How clients find their master.
const std::vector<Parameter>& connection_options();

/// Parses and runs one command, reports its failure, and returns its exit status. `inherited` is
/// what the console was started with. Throws only OutputClosed, and that only in a console.
int execute(const std::vector<std::string>& words, const Arguments& inherited = {});

}  // namespace drover::cli
