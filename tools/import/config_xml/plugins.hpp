// What the elements of a config.xml become, by the class that Jenkins or a plugin has for each.
#pragma once

#include "tools/import/config_xml/element.hpp"
#include "tools/import/place.hpp"

namespace drover::import {

using Plugins = std::map<std::string, void (*)(const Element&, Place&), std::less<>>;

enum class Section : std::uint8_t {
  builders,
  publishers,
  wrappers,
  triggers,
  parameters,
  properties
};
const Plugins& plugins_for(Section section);

/// Jenkins expands $NAME in most fields, and drover only ${NAME}.
std::string with_braces(std::string text);
/// Gives up if any of these is set.
void forbid(const Element& element, std::initializer_list<const char*> keys);
void use_tool(const std::string& name, Place& place);
void run_maven(const Element& settings, const std::string& pom, const std::string& goals,
               const std::string& options, Place place);
void rotate(const Element& rotator, Draft& draft);

}  // namespace drover::import
