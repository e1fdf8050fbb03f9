// The settings of a master or an agent. Each option that the command table gives the process is
// also a variable and a key of its file: --log-policy, DROVER_MASTER_LOG_POLICY and "log-policy". A
// flag beats a variable, which beats the file. Whatever is wrong throws a UsageError that says
// where it stands, even if it is beaten.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "config/address.hpp"
#include "config/documents/document.hpp"
#include "messages/names.hpp"
#include "tools/cli/command.hpp"

namespace drover::cli {

class Settings {
 public:
  /// `process` is "master" or "agent".
  Settings(std::string process, const Arguments& flags);
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;

  /// Replaces the default in `target` if the setting was given, and notes the outcome for json().
  /// `spell` gives an empty text for a value that isn't set. A list's items are joined by commas.
  template <class Target, class Parse, class Spell>
  void take(const std::string& key, Target& target, Parse parse, Spell spell) {
    for_each_given(key, [&](const std::string& text) { target = parse(text); });
    outcomes_[key] = std::invoke(spell, target);
  }

  void take(const std::string& key, bool& target);
  void take(const std::string& key, fs::path& target);
  void take(const std::string& key, Address& target);
  void take(const std::string& key, std::optional<Address>& target);
  void take(const std::string& key, Duration& target);
  void take_size(const std::string& key, std::uint64_t& target);
  void take_count(const std::string& key, std::uint32_t& target, std::uint32_t least,
                  std::uint32_t most);
  /// `fallback` is the default, if there is one.
  fs::path take_home(const std::optional<fs::path>& fallback);

  template <class Enum>
  void take_choice(const std::string& key, Enum& target) {
    const auto all = names(Enum{});
    const auto parse = [&](const std::string& text) {
      return static_cast<Enum>(position_of(text, {all.begin(), all.end()}));
    };
    take(key, target, parse, name_of<Enum>);
  }

  /// A settings file with every outcome. All settings must have been taken.
  std::string json() const;
  /// Says which file was read, and which variables look like settings and are none.
  void report_sources() const;

 private:
  using Use = std::function<void(const std::string& text)>;

  static std::size_t position_of(const std::string& text,
                                 const std::vector<std::string_view>& choices);

  void read_file_at(const fs::path& path);
  /// From the weakest source to the strongest.
  void for_each_given(const std::string& key, const Use& use) const;
  std::string text_in(const document::Field& field, const Parameter& option) const;
  std::string variable_for(const std::string& key) const;

  std::string process_;
  Arguments flags_;
  std::map<std::string, const Parameter*> options_;
  document::Source source_;  ///< Its name is empty if there is no file.
  document::Value file_{.kind = document::Value::Kind::object};
  std::map<std::string, std::string> outcomes_;
};

}  // namespace drover::cli
