#include "tools/import/config_xml/element.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "actors/platform/xml.hpp"
#include "tools/import/groovy/tokens.hpp"
#include "tools/import/limits.hpp"

namespace drover::import {
namespace {

class Builder final : public xml::Handler {
 public:
  void open(std::string_view tag, const xml::Attributes& attributes) override {
    if (path.size() > limits::import_depth) {
      throw xml::Fault("it nests more than " + std::to_string(limits::import_depth) +
                       " levels deep");
    }
    const std::string_view name = attributes["class"].empty() ? tag : attributes["class"];
    path.push_back({std::string(name.substr(name.rfind('.') + 1)), std::string(tag), "", line});
  }

  void add_text(std::string_view piece) override { path.back().text += piece; }

  void close() override {
    Element closed = std::move(path.back());
    path.pop_back();
    path.back().children.push_back(std::move(closed));
  }

  std::vector<Element> path{1};
  std::size_t line = 0;
};

void add_outline(const Element& element, const std::string& indent, std::string& text) {
  constexpr std::size_t longest = 2 * kibibyte;
  static const std::set<std::string> telling{"childProjects", "command", "goals",      "name",
                                             "projects",      "script",  "scriptPath", "spec",
                                             "targets",       "tasks"};
  const std::string own = boost::trim_copy(element.text);
  if (text.size() > longest) {
    return;
  }
  text +=
      indent + "<" + element.tag + ">" +
      (own.empty() || own == "true" || own == "false" || telling.contains(element.tag) ? own
                                                                                       : "...") +
      "\n";
  for (const Element& child : element.children) {
    add_outline(child, indent + "  ", text);
  }
}

}  // namespace

Element Element::parse(std::string_view xml) {
  Builder builder;
  const auto next_line = [&] {
    const std::string_view line = xml.substr(0, std::min(xml.find('\n'), xml.size() - 1) + 1);
    xml.remove_prefix(line.size());
    builder.line += line.empty() ? 0U : 1U;
    return line;
  };
  try {
    xml::parse(next_line, builder);
  } catch (const xml::Fault& fault) {
    throw SyntaxFault{builder.line, fault.what()};
  }
  return std::move(builder.path.front().children.at(0));
}

const Element& Element::operator[](std::string_view path) const {
  static const Element none;
  const std::size_t slash = path.find('/');
  const auto child = std::ranges::find(children, path.substr(0, slash), &Element::tag);
  return child == children.end()           ? none
         : slash == std::string_view::npos ? *child
                                           : (*child)[path.substr(slash + 1)];
}

std::string Element::outline() const {
  std::string lines;
  add_outline(*this, "", lines);
  return lines;
}

std::string Element::at(std::string_view path) const {
  return boost::trim_copy((*this)[path].text);
}

}  // namespace drover::import
