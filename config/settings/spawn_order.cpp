#include "config/settings/spawn_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/rules.hpp"
#include "config/settings/agent_settings.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t text_limit = 4096;
constexpr std::size_t list_limit = 100;

void require(bool holds, std::string_view text, std::string_view complaint) {
  if (!holds) {
    throw Error(Error::Kind::invalid, fmt::format("{} {}", wording::quote(text), complaint));
  }
}

/// Of letters, digits and `others`, and not like an option.
bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && text.size() <= text_limit && text.front() != '-' &&
         std::ranges::all_of(text, [&](char letter) {
           return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                  others.find(letter) != std::string_view::npos;
         });
}

bool is_port(const std::string& text) {
  return !text.empty() && text.size() <= 5 &&
         text.find_first_not_of("0123456789") == std::string::npos && std::stoi(text) >= 1 &&
         std::stoi(text) <= UINT16_MAX;
}

void check_line(const std::string& text) {
  require(text.size() <= text_limit && wording::is_printable(text), text,
          fmt::format("must be one line of at most {} bytes", text_limit));
}

void check_option(const std::string& option) {
  check_line(option);
  std::string bare;
  for (const char letter : option) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      bare += static_cast<char>(std::tolower(letter));
    }
  }
  for (const std::string value : {"no", "off", "false"}) {
    require(bare != "stricthostkeychecking" + value, option,
            "would let a changed host key pass; use StrictHostKeyChecking=accept-new");
  }
}

template <class Order, class Visit>
void each_field(Order& order, Visit visit) {
  visit("host", order.host);
  visit("name", order.name);
  visit("labels", order.labels);
  visit("executors", order.executors);
  visit("remote_home", order.remote_home);
  visit("direct", order.direct);
  visit("key", order.key);
  visit("jump", order.jump);
  visit("options", order.options);
  visit("host_keys", order.host_keys);
}

}  // namespace

SshTarget SshTarget::parse(std::string_view text) {
  SshTarget target;
  bool is_sound = true;
  std::string_view rest = text;
  if (const auto at = rest.rfind('@'); at != std::string_view::npos) {
    target.user = rest.substr(0, at);
    is_sound = is_word(target.user, "._-@");
    rest.remove_prefix(at + 1);
  }
  if (const auto colon = rest.rfind(':'); colon != std::string_view::npos && rest.back() != ']') {
    target.port = rest.substr(colon + 1);
    is_sound = is_sound && is_port(target.port);
    rest = rest.substr(0, colon);
  }
  const bool has_brackets = rest.starts_with('[') && rest.ends_with(']');
  target.host = has_brackets ? rest.substr(1, rest.size() - 2) : rest;
  require(is_sound && is_word(target.host, has_brackets ? ".:%" : "._-"), text,
          "is not a host; write [USER@]HOST[:PORT], with brackets round an IPv6 address");
  return target;
}

SpawnOrder completed(SpawnOrder order) {
  const SshTarget target = SshTarget::parse(order.host);
  if (order.name.empty()) {
    order.name = target.port.empty() ? target.host : target.host + "-" + target.port;
    std::ranges::replace_if(
        order.name, [](char letter) { return letter == ':' || letter == '%'; }, '_');
  }
  check_name("agent", order.name);
  check_offer(order.labels, order.executors);
  if (order.remote_home.starts_with("~/")) {
    order.remote_home.erase(0, 2);
  }
  if (order.remote_home.empty()) {
    order.remote_home = ".local/state/drover/spawned/" + order.name;
  }
  check_line(order.remote_home);
  check_line(order.key);
  require(order.jump.empty() || is_word(order.jump, "._-@:,[]"), order.jump,
          "is not a jump host; write [USER@]HOST[:PORT], with commas between several");
  require(std::max(order.options.size(), order.host_keys.size()) <= list_limit, order.host,
          fmt::format("may have {} options and {} host keys at most", list_limit, list_limit));
  std::ranges::for_each(order.options, check_option);
  for (const std::string& key : order.host_keys) {
    require(key.starts_with("SHA256:") && key.size() == 50 && is_word(key, ":+/"), key,
            "is not a fingerprint; write SHA256: and 43 characters, as `ssh-keygen -l` prints it");
  }
  return order;
}

std::string write_order(const SpawnOrder& order) {
  nlohmann::json json;
  each_field(order, [&](const char* key, const auto& value) { json[key] = value; });
  return json.dump();
}

SpawnOrder parse_order(const std::string& text) {
  auto json = nlohmann::json::parse(text, nullptr, false);
  require(json.is_object(), text, "is not a JSON object");
  SpawnOrder order;
  each_field(order, [&](const char* key, auto& value) {
    if (json.contains(key)) {
      // Comparing afterwards catches a number that didn't fit.
      require(result_of([&] { json[key].get_to(value); }) && json[key] == nlohmann::json(value),
              key, "has a value of the wrong type");
      json.erase(key);
    }
  });
  require(json.empty(), json.empty() ? "" : json.begin().key(), "is not a key of a spawn order");
  return order;
}

}  // namespace drover
