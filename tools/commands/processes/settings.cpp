#include "tools/commands/processes/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/process.hpp"
#include "config/documents/document_file.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/homes.hpp"
#include "tools/http/json.hpp"

namespace drover::cli {
namespace {

constexpr std::size_t file_limit = mebibyte;
constexpr std::size_t list_limit = 1000;

bool is_switch(const Parameter& option) { return option.value.empty(); }
bool is_list(const Parameter& option) { return option.count == Parameter::Count::any; }
bool is_path(const Parameter& option) { return option.value == "FILE" || option.value == "DIR"; }

/// Runs `read`, and puts `place` before what it refuses.
void as_usage(const std::string& place, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    throw UsageError(place + error.what());
  }
}

std::optional<fs::path> default_file(const std::string& process) {
  std::optional<fs::path> found;
  for (const char* ending : {".json", ".yaml", ".yml"}) {
    const auto path = config_path(process + ending);
    if (boost::system::error_code ignored; !path || !fs::exists(*path, ignored)) {
      continue;
    }
    if (found) {
      throw UsageError(fmt::format("there are settings in both {} and {}; remove one",
                                   found->string(), path->string()));
    }
    found = path;
  }
  return found;
}

bool parse_switch(const std::string& text) {
  constexpr std::array<std::string_view, 8> words{"false", "true", "no", "yes",
                                                  "off",   "on",   "0",  "1"};
  const auto* const word =
      std::ranges::find_if(words, [&](auto known) { return boost::iequals(known, text); });
  if (word == words.end()) {
    throw Error(Error::Kind::invalid, "expected true or false, but found " + wording::quote(text));
  }
  return (word - words.begin()) % 2 == 1;
}

fs::path parse_path(const std::string& text) {
  if (text.empty() || text.find('\0') != std::string::npos) {
    throw Error(Error::Kind::invalid, "a path can't be empty or hold a zero byte");
  }
  return fs::absolute(text);
}

http::Json json_of(const std::string& outcome, const Parameter& option) {
  if (is_list(option)) {
    http::Json items = http::Json::array();
    std::istringstream list(outcome);
    for (std::string item; std::getline(list, item, ',');) {
      items.push_back(item);
    }
    return items;
  }
  if (is_switch(option) || option.value == "N") {
    return http::parse_json(outcome);
  }
  return outcome.empty() ? http::Json() : http::Json(outcome);
}

}  // namespace

Settings::Settings(std::string process, const Arguments& flags)
    : process_(std::move(process)), flags_(flags) {
  const auto command = std::ranges::find(command_table(), process_, &Command::name);
  for (const Parameter& option : command->parameters) {
    if (option.name != "--config" && option.name != "--print-config") {
      options_[option.name.substr(2)] = &option;
    }
  }
  const auto named = flags.has("--config") ? flags.find("--config")
                                           : environment_variable(variable_for("config").c_str());
  if (const auto path = named ? fs::path(*named) : default_file(process_);
      path && *path != "/dev/null") {
    as_usage("", [&] { read_file_at(*path); });
  }
}

void Settings::read_file_at(const fs::path& path) {
  source_.name = path.string();
  // As the shell has just left it, in `drover master --print-config > master.json`.
  if (boost::system::error_code ignored; fs::is_regular_file(path, ignored) && fs::is_empty(path)) {
    return;
  }
  if (auto root = document::read_document_file(source_, file_limit);
      root.kind != document::Value::Kind::null) {
    file_ = std::move(root);
  }
  std::vector<std::string_view> keys;
  keys.reserve(options_.size());
  for (const auto& [key, option] : options_) {
    keys.emplace_back(key);
  }
  document::Field(file_, source_).allow_keys(keys);
  std::erase_if(file_.children,
                [](const auto& member) { return member.kind == document::Value::Kind::null; });
}

void Settings::for_each_given(const std::string& key, const Use& use) const {
  const Parameter& option = *options_.at(key);
  if (const auto field = document::Field(file_, source_).find(key)) {
    as_usage("", [&] {
      const std::string text = text_in(*field, option);
      field->check([&] { use(text); });
    });
  }
  if (const auto text = environment_variable(variable_for(key).c_str())) {
    as_usage(variable_for(key) + ": ", [&] { use(*text); });
  }
  if (flags_.has(option.name)) {
    const std::string text = fmt::format("{}", fmt::join(flags_.all(option.name), ","));
    as_usage(option.name + ": ", [&] { use(is_switch(option) ? "true" : text); });
  }
}

std::string Settings::text_in(const document::Field& field, const Parameter& option) const {
  if (is_list(option) && field.is_list()) {
    std::string list;
    for (const document::Field& item : field.items(list_limit)) {
      list += item.text() + ",";
    }
    return list;
  }
  const std::string& text = field.text();
  if (!is_path(option) || text.empty()) {
    return text;
  }
  if (const auto home = environment_variable("HOME"); home && text.starts_with("~/")) {
    return *home + text.substr(1);
  }
  return fs::absolute(text, fs::absolute(source_.name).parent_path()).string();
}

std::string Settings::variable_for(const std::string& key) const {
  std::string name = fmt::format("DROVER_{}_{}", process_, key);
  std::ranges::transform(name, name.begin(), [](char letter) {
    return letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  });
  return name;
}

void Settings::take(const std::string& key, bool& target) {
  take(key, target, parse_switch, [](bool is_on) { return is_on ? "true" : "false"; });
}

void Settings::take(const std::string& key, fs::path& target) {
  take(key, target, parse_path, [](const fs::path& path) { return path.string(); });
}

void Settings::take(const std::string& key, Address& target) {
  take(key, target, Address::parse, &Address::text);
}

void Settings::take(const std::string& key, std::optional<Address>& target) {
  take(key, target, Address::parse,
       [](const std::optional<Address>& address) { return address ? address->text() : ""; });
}

void Settings::take(const std::string& key, Duration& target) {
  take(key, target, parse_duration, spell_duration);
}

void Settings::take_size(const std::string& key, std::uint64_t& target) {
  take(key, target, parse_size, spell_size);
}

void Settings::take_count(const std::string& key, std::uint32_t& target, std::uint32_t least,
                          std::uint32_t most) {
  const auto parse = [&](const std::string& text) {
    const auto count = result_of([&] { return http::parse_number(key, text); });
    if (!count || count.value() < least || count.value() > most) {
      throw Error(Error::Kind::invalid, fmt::format("expected {} to {} {}, but found {}", least,
                                                    most, key, wording::quote(text)));
    }
    return static_cast<std::uint32_t>(count.value());
  };
  take(key, target, parse, [](std::uint32_t count) { return std::to_string(count); });
}

fs::path Settings::take_home(const std::optional<fs::path>& fallback) {
  fs::path home = fallback ? fs::absolute(*fallback) : fs::path();
  take("home", home);
  if (home.empty()) {
    throw UsageError("$HOME is not set, so name a folder with --home");
  }
  return home;
}

std::size_t Settings::position_of(const std::string& text,
                                  const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    throw Error(Error::Kind::invalid, fmt::format("there is no {}; {}", wording::quote(text),
                                                  wording::suggest(text, choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

std::string Settings::json() const {
  http::Json all;
  for (const auto& [key, option] : options_) {
    all[key] = json_of(outcomes_.at(key), *option);
  }
  return http::json_text(all, 2) + "\n";
}

void Settings::report_sources() const {
  if (!source_.name.empty()) {
    report_info("settings are from {}", source_.name);
  }
  Environment strays = current_environment();
  strays.erase(variable_for("config"));
  for (const auto& [key, option] : options_) {
    strays.erase(variable_for(key));
  }
  // No refusal: Kubernetes sets DROVER_MASTER_PORT and others beside a service of that name.
  for (const auto& [name, value] : strays) {
    if (name.starts_with(variable_for(""))) {
      report_warning("{} is not a setting, and is ignored", name);
    }
  }
}

}  // namespace drover::cli
