#include "tools/console/completion.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "config/wording.hpp"
#include "tools/cli/remote.hpp"

namespace drover::console {
namespace {

using cli::Parameter;
using Count = Parameter::Count;
using Kind = cli::Command::Kind;

constexpr std::size_t file_limit = 10'000;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words files_like(const std::string& beginning) {
  const std::string folder = beginning.substr(0, beginning.rfind('/') + 1);
  Words files;
  boost::system::error_code ignored;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, ignored), end;
       entry != end && files.size() < file_limit; entry.increment(ignored)) {
    const std::string name = entry->path().filename().string();
    if ((folder + name).starts_with(beginning) && (name[0] != '.' || beginning != folder)) {
      files.push_back(folder + name + (fs::is_directory(entry->path(), ignored) ? "/" : ""));
    }
  }
  return files;
}

/// Follows the finished words through the table, to know what the next one is.
class Place {
 public:
  explicit Place(bool in_console) : in_console_(in_console) {}

  void pass(const std::string& word) {
    if (std::exchange(option_, nullptr) != nullptr) {
      return;
    }
    if (word.starts_with('-')) {
      is_past_end_ = is_past_end_ || word == "--";
      option_ = option_with_value(word);
    } else if (command_ == nullptr && (word == "help" || (in_console_ && word == "watch"))) {
      has_prefix_ = true;
    } else if (const auto next = subcommands(); operands_ == 0 && next.contains(word)) {
      command_ = next.at(word);
    } else {
      job_ = operands_ == 0 ? word : job_;
      operands_ += command_ != nullptr ? 1 : 0;
      is_past_end_ = is_past_end_ || (command_ == nullptr && !has_prefix_);
    }
  }

  Words offers(const std::string& beginning, const Lookup& lookup) const {
    if (is_past_end_) {
      return {};
    }
    if (option_ != nullptr) {
      return values(option_->value, beginning, lookup);
    }
    if (beginning.starts_with('-')) {
      return option_names();
    }
    const Parameter* next = operand();
    return command_names() + (next != nullptr ? values(next->name, beginning, lookup) : Words());
  }

 private:
  std::map<std::string, const cli::Command*> subcommands() const {
    const std::string prefix = command_ != nullptr ? command_->name + " " : "";
    std::map<std::string, const cli::Command*> found;
    for (const cli::Command& command : cli::command_table()) {
      const bool is_offered = !in_console_ || command.is_in_console();
      if (is_offered && command.name.starts_with(prefix) &&
          command.name.find(' ', prefix.size()) == std::string::npos) {
        found[command.name.substr(prefix.size())] = &command;
      }
    }
    return found;
  }

  std::vector<const Parameter*> parameters(bool options) const {
    std::vector<const Parameter*> found;
    const auto add = [&](const std::vector<Parameter>& some) {
      for (const Parameter& parameter : some) {
        if (parameter.name.starts_with('-') == options) {
          found.push_back(&parameter);
        }
      }
    };
    if (command_ != nullptr) {
      add(command_->parameters);
    }
    if (command_ == nullptr || command_->kind != Kind::process) {
      add(cli::connection_options());
    }
    return found;
  }

  const Parameter* option_with_value(const std::string& word) const {
    for (const Parameter* option : parameters(true)) {
      if (option->long_name() == word || option->name.starts_with(word + ",")) {
        return option->value.empty() ? nullptr : option;
      }
    }
    return nullptr;
  }

  const Parameter* operand() const {
    const auto all = parameters(false);
    if (operands_ < all.size()) {
      return all[operands_];
    }
    const bool last_repeats = !all.empty() && (all.back()->count == Count::any ||
                                               all.back()->count == Count::at_least_one);
    return last_repeats ? all.back() : nullptr;
  }

  Words command_names() const {
    Words names;
    if (operands_ == 0) {
      for (const auto& [name, command] : subcommands()) {
        names.push_back(name);
      }
    }
    if (command_ != nullptr || has_prefix_) {
      return names;
    }
    return names + (in_console_ ? Words{"help", "watch", "exit"} : Words{"help"});
  }

  Words option_names() const {
    if (command_ == nullptr && has_prefix_ && in_console_) {
      return {"--every", "--times"};
    }
    Words names = command_ == nullptr ? Words{"--help", "--version"} : Words{"--help"};
    for (const Parameter* option : parameters(true)) {
      names.push_back(option->long_name());
    }
    return names;
  }

  /// `what` is the table's name for an operand, or for an option's value.
  Words values(const std::string& what, const std::string& beginning, const Lookup& lookup) const {
    static const std::map<std::string, Words> fixed{
        {"ACTION", {"warm", "evict"}},
        {"FORMAT", {"text", "json"}},
        {"LEVEL", {"debug", "info", "warning", "error"}},
        {"MODE", {"off", "hints", "full"}},
        {"ORDER", {"load", "messages", "slowest", "restarts"}},
        {"POLICY", {"durable", "batched", "staged"}},
        {"ROLE", {"admin", "user", "viewer", "agent"}},
        {"SHELL", {"bash", "zsh"}},
        {"STATE", {"queued", "running", "finished"}}};
    if (fixed.contains(what)) {
      return fixed.at(what);
    }
    if (what == "FILE" || what == "DIR") {
      return files_like(beginning);
    }
    if (what == "JOB" || what == "WHAT") {
      return lookup("/jobs", "name") + (what == "WHAT" ? files_like(beginning) : Words());
    }
    if (what == "AGENT" || what == "NODE") {
      return lookup("/agents", "name") + (what == "NODE" ? Words{"master"} : Words());
    }
    if (what == "STAGE" && !job_.empty()) {
      return lookup(cli::path_of("jobs", job_) + "/builds/latest/stages", "name");
    }
    if (what == "SECRET") {
      return lookup("/secrets", "name");
    }
    if (what == "ACTOR" || what == "KIND") {
      return lookup("/actors", what == "KIND" ? "kind" : "id");
    }
    if (what == "NAME" && option_ == nullptr) {  // As in `agents drain NAME`.
      return lookup("/" + command_->name.substr(0, command_->name.find(' ')), "name");
    }
    return {};
  }

  bool in_console_;
  const cli::Command* command_ = nullptr;
  const Parameter* option_ = nullptr;  ///< The one whose value comes next.
  std::size_t operands_ = 0;
  std::string job_;           ///< The first operand, for a command that takes a job there.
  bool has_prefix_ = false;   ///< `help` or `watch`, which a command follows.
  bool is_past_end_ = false;  ///< Of what the table describes.
};

}  // namespace

Lookup lookup_at_master(const cli::Arguments& arguments) {
  return [arguments](const std::string& listing, const std::string& key) {
    const auto found = result_of([&] {
      Words values;
      for (const cli::Json& element : cli::Remote(arguments).get(listing)) {
        values.push_back(element.at(key).get<std::string>());
      }
      return values;
    });
    return found ? found.value() : Words();
  };
}

Words complete(const Words& words, const Lookup& lookup, bool in_console) {
  Place place(in_console);
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    place.pass(words[index]);
  }
  const std::string beginning = words.empty() ? "" : words.back();
  std::set<std::string> matches;
  for (const std::string& offer : place.offers(beginning, lookup)) {
    if (offer.starts_with(beginning) && wording::is_printable(offer)) {
      matches.insert(offer);
    }
  }
  return {matches.begin(), matches.end()};
}

}  // namespace drover::console
