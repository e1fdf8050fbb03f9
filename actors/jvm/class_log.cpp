#include "actors/jvm/class_log.hpp"

#include <algorithm>
#include <utility>

#include "actors/jvm/launcher_protocol.hpp"
#include "messages/ids.hpp"

namespace drover {
namespace {

constexpr std::size_t log_count_limit = 16;
constexpr std::uint64_t log_size_limit = 32 * mebibyte;
constexpr std::size_t logged_class_limit = 100'000;
/// -Xshare:dump gives up on a line of 4 KiB.
constexpr std::size_t line_limit = 4000;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// The addresses that follow a label, as in " interfaces: 0x1 0x2 loader: ...".
std::vector<std::string_view> addresses_after(std::string_view label, std::string_view facts) {
  std::vector<std::string_view> addresses;
  const std::size_t at = facts.find(label);
  facts.remove_prefix(at == facts.npos ? facts.size() : at + label.size());
  while (facts.starts_with(" 0x")) {
    addresses.push_back(facts.substr(0, facts.find(' ', 1)));
    facts.remove_prefix(addresses.back().size());
  }
  return addresses;
}

bool is_listable(std::string_view text) {
  return !text.empty() && text[0] != '@' && text[0] != '#' &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

std::string read_log(const fs::path& path) {
  if (!fs::is_regular_file(path)) {
    return "";
  }
  const File log(path, O_RDONLY);
  return log.read_at(0, std::min(log.size(), log_size_limit));
}

}  // namespace

void ClassLog::add(std::string_view log) {
  Numbers numbers;
  std::string_view previous;
  for (auto end = log.find('\n'); end != log.npos; end = log.find('\n')) {
    const std::string_view line = log.substr(0, end);
    log.remove_prefix(end + 1);
    // Two threads may mix their pairs of lines. Then neither pair is believed.
    if (line.starts_with(" klass:")) {
      add_class(std::exchange(previous, {}), line, numbers);
    } else {
      previous = previous.empty() ? line : "?";
    }
  }
}

void ClassLog::add_lambdas(std::string_view list) {
  constexpr std::string_view proxy = "@lambda-proxy ";
  for (const std::string& line : parse_class_list(list)) {
    bool is_wanted = line.starts_with("@lambda-form-invoker ");
    if (line.starts_with(proxy)) {
      const auto owner =
          listed_.find(line.substr(proxy.size(), line.find(' ', proxy.size()) - proxy.size()));
      is_wanted = owner != listed_.end() && owner->second.details.empty();
    }
    if (is_wanted && line.size() < line_limit && lines_.size() < logged_class_limit &&
        lambdas_.insert(line).second) {
      lines_.push_back(line);
    }
  }
}

void ClassLog::add_class(std::string_view heading, std::string_view facts, Numbers& numbers) {
  constexpr std::string_view label = " source: ";
  const auto own = addresses_after(" klass:", facts);
  const std::size_t cut = heading.find(label);
  if (own.empty()) {
    return;
  }
  numbers.erase(own.front());  // A class that was unloaded may have had this address.
  std::string name(heading.substr(0, cut));
  if (cut == heading.npos || !is_listable(name) ||
      contains(name, "/")) {  // A hidden class has one.
    return;
  }
  const std::string_view source = heading.substr(cut + label.size());

  std::string details;
  if (contains(facts, " of 'bootstrap'") || contains(facts, "jdk/internal/loader/ClassLoaders$")) {
    if (!source.starts_with("jrt:") && source != "shared objects file") {
      return;  // It is on the class path, and the archive must fit any.
    }
  } else {
    const std::string jar = source.starts_with("file:") ? locate_(source.substr(5)) : "";
    if (!is_listable(jar) || addresses_after(" super:", facts).size() != 1) {
      return;
    }
    for (const char* kind : {" super:", " interfaces:"}) {
      const auto supertypes = addresses_after(kind, facts);
      details += supertypes.empty() ? "" : kind;
      for (const std::string_view address : supertypes) {
        if (!numbers.contains(address)) {
          return;
        }
        details += " " + std::to_string(numbers.at(address));
      }
    }
    details += std::string(label) + jar;
  }

  std::ranges::replace(name, '.', '/');
  if (!listed_.contains(name) && lines_.size() < logged_class_limit &&
      name.size() + details.size() < line_limit) {
    listed_[name] = {lines_.size(), details};
    lines_.push_back(name + " id: " + std::to_string(lines_.size()) + details);
  }
  if (const auto same = listed_.find(name);
      same != listed_.end() && same->second.details == details) {
    numbers[own.front()] = same->second.number;
  }
}

std::vector<std::string> read_class_logs(const fs::path& folder, const ClassLog::Locate& locate) {
  ClassLog classes(locate);
  std::size_t count = 0;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() == ".log" && ++count <= log_count_limit) {
      classes.add(read_log(path));
      // For this file, the JVM spells %p as "pid123".
      classes.add_lambdas(read_log(folder / ("pid" + path.stem().string() + ".list")));
    }
  }
  return classes.lines();
}

}  // namespace drover
