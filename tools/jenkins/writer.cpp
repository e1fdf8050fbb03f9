#include "tools/jenkins/writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "tools/http/json.hpp"

namespace drover::jenkins {
namespace {

constexpr std::uint64_t unknown_size = UINT64_MAX;

}  // namespace

Writer::Writer(const Value& value, Selection selection, bool is_pretty) : is_pretty_(is_pretty) {
  begin(value, selection);
}

bool Writer::step() {
  Level& level = open_.back();
  const std::optional<Member> member = level.next();
  const bool is_first = std::exchange(level.is_empty, false);
  if (!member) {
    const char closer = level.closer;
    open_.pop_back();
    if (!is_first) {
      break_line();
    }
    text_ += closer;
    return false;
  }
  text_ += is_first ? "" : ",";
  break_line();
  if (!member->name.empty()) {
    text_.append("\"").append(member->name).append(is_pretty_ ? "\": " : "\":");
  }
  begin(member->value, member->selection);
  return true;
}

std::string Writer::take() { return std::exchange(text_, {}); }

void Writer::begin(const Value& value, Selection selection) {
  const auto write = [&]<class Content>(const Content& content) {
    if constexpr (std::same_as<Content, Value::Lazy>) {
      begin(content(), selection);
    } else if constexpr (std::same_as<Content, List>) {
      begin_list({[content](std::size_t index) { return content[index]; }}, content.size(),
                 selection);
    } else if constexpr (std::same_as<Content, Value::Sequence>) {
      begin_list(content, unknown_size, selection);
    } else if constexpr (std::same_as<Content, std::shared_ptr<const Object>>) {
      begin_object(*content, selection);
    } else if constexpr (std::same_as<Content, std::monostate>) {
      text_ += "null";
    } else if constexpr (std::same_as<Content, bool>) {
      text_ += content ? "true" : "false";
    } else if constexpr (std::same_as<Content, std::int64_t>) {
      text_ += std::to_string(content);
    } else {
      text_ += http::json_text(content);
    }
  };
  std::visit(write, value.content);
}

void Writer::begin_list(Value::Sequence elements, std::uint64_t size, Selection selection) {
  const Tree all;
  const Tree& range = selection.tree != nullptr ? *selection.tree : all;
  auto next = [elements = std::move(elements), size, selection, index = range.first,
               end = std::min(range.end, size)]() mutable -> std::optional<Member> {
    if (index >= end) {
      return std::nullopt;
    }
    Value element = elements.at(index++);
    if (size == unknown_size && std::holds_alternative<std::monostate>(element.content)) {
      return std::nullopt;
    }
    return Member{{}, std::move(element), selection};
  };
  text_ += '[';
  open_.push_back({std::move(next), ']'});
}

void Writer::begin_object(const Object& object, Selection selection) {
  std::vector<Member> members;
  if (!object.java_class.empty()) {
    members.push_back({"_class", std::string(object.java_class)});
  }
  const bool is_detailed = selection.levels > 0 && !object.details.empty();
  const auto add = [&](const std::vector<Property>& properties, bool is_shown_unasked) {
    for (const auto& [name, value] : properties) {
      const Tree* branch = selection.tree != nullptr ? selection.tree->branch(name) : nullptr;
      if (selection.tree != nullptr ? branch != nullptr : is_shown_unasked) {
        members.push_back({name, value, {branch, selection.levels - (is_detailed ? 1 : 0)}});
      }
    }
  };
  add(object.brief, true);
  add(object.details, is_detailed);
  add(object.on_request, false);
  std::ranges::sort(members, {}, &Member::name);
  auto next = [members = std::move(members), index = std::size_t{0}]() mutable {
    return index < members.size() ? std::optional(std::move(members[index++])) : std::nullopt;
  };
  text_ += '{';
  open_.push_back({std::move(next), '}'});
}

void Writer::break_line() {
  if (is_pretty_) {
    text_.append("\n").append(2 * open_.size(), ' ');
  }
}

}  // namespace drover::jenkins
