#include "config/jobs/value_shapes.hpp"

#include <fmt/format.h>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover::shapes {

namespace {

Variables read_variables(const Field& field) {
  Variables variables;
  for (const Field& member : field.members()) {
    check_variable(field, member, member.text());
    variables.emplace(member.key(), member.text());
  }
  field.check_on_line([&] { check_variables(field.key(), variables); });
  return variables;
}

}  // namespace

Shape<Duration> duration() { return {&Field::duration, R"("type": "string")", spell_duration}; }
Shape<std::uint64_t> size() {
  return {&Field::size, R"("type": ["string", "integer"])", spell_size};
}

Shape<std::string> name_of_a(std::string_view what) {
  return text([what](const std::string& name) { check_name(what, name); },
              R"("pattern": "^[A-Za-z0-9_][A-Za-z0-9_.-]*$", "maxLength": 64)");
}

Shape<std::string> title(std::string_view what) {
  return text([what](const std::string& value) { check_title(what, value); });
}

Shape<std::string> prose() {
  return text().checked([](const Field& field, const std::string& value) {
    if (value.size() > limits::prose_bytes) {
      field.refuse("it is longer than the limit of " + describe_size(limits::prose_bytes));
    }
  });
}

Shape<Texts> distinct(const Shape<Texts>& texts) {
  return texts.checked(
      [](const Field& field, const Texts& all) {
        std::set<std::string_view> seen;
        for (std::size_t index = 0; index < all.size(); ++index) {
          if (!seen.insert(all[index]).second) {
            field.items(all.size())[index].refuse(wording::escape(all[index]) +
                                                  " is in the list twice");
          }
        }
      },
      R"("uniqueItems": true)");
}

Shape<Variables> variables() {
  return {read_variables,
          R"("type": "object",
    "propertyNames": {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
    "additionalProperties": {"type": ["string", "number", "boolean"]})"};
}

void check_variable(const Field& object, const Field& member, const std::string& value) {
  member.check_on_line([&] { check_variables(object.key(), {{member.key(), value}}); });
}

}  // namespace drover::shapes
