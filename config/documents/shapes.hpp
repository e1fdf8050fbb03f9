// A key of a job file is declared once, with the member that holds it and the shape of its value.
// Reading the file, writing the definition and the JSON Schema for editors all follow from that.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "config/documents/document.hpp"

namespace drover::shapes {

using document::Field;
using Json = nlohmann::json;

/// A piece of JSON Schema. Every process reads jobs and hardly any wants this, so it is made late.
class Schema {
 public:
  /// `members` is JSON, without the braces.
  Schema(const char* members)
      : Schema([members] { return Json::parse("{" + std::string(members) + "}"); }) {}
  template <std::invocable Make>
  Schema(Make make) : make_(std::make_shared<std::function<Json()>>(std::move(make))) {}

  Json operator()() const { return (*make_)(); }

  Schema with(const Schema& more) const {
    return [own = *this, more] {
      Json json = own();
      json.update(more());
      return json;
    };
  }
  Schema with(const char* key, const auto& value) const {
    return with([=] { return Json{{key, value}}; });
  }

 private:
  std::shared_ptr<const std::function<Json()>> make_;
};

template <class T>
struct Shape {
  std::function<T(const Field&)> read;  ///< Throws Error.
  Schema schema;
  std::function<Json(const T&)> write = as_it_is;

  static Json as_it_is(const T& value) { return value; }

  /// Runs `rule` on the value that was read, and adds `more` to the schema.
  Shape checked(std::function<void(const Field&, T&)> rule, const Schema& more = "") const {
    Shape shape = *this;
    shape.read = [read = read, rule](const Field& field) {
      T value = read(field);
      rule(field, value);
      return value;
    };
    shape.schema = schema.with(more);
    return shape;
  }
};

inline Shape<std::string> text() {
  return {&Field::text, R"("type": ["string", "number", "boolean"])"};
}

/// `rule` throws an Error, to which the place is added.
inline Shape<std::string> text(std::function<void(const std::string&)> rule,
                               const Schema& more = "") {
  return text().checked(
      [rule = std::move(rule)](const Field& field, const std::string& value) {
        field.check([&] { rule(value); });
      },
      more);
}

inline Shape<bool> boolean() { return {&Field::boolean, R"("type": "boolean")"}; }

template <class T = std::uint32_t>
Shape<T> integer(std::int64_t least, std::int64_t most = INT32_MAX) {
  return {[=](const Field& field) { return static_cast<T>(field.integer(least, most)); },
          [=] {
            return Json{{"type", "integer"}, {"minimum", least}, {"maximum", most}};
          }};
}

template <class Enum>
Shape<Enum> choice() {
  static constexpr auto all = names(Enum{});
  return {[](const Field& field) {
            return static_cast<Enum>(field.choice({all.begin(), all.end()}));
          },
          [] {
            return Json{{"enum", all}};
          },
          [](Enum value) { return Json(name_of(value)); }};
}

/// Is written only if it is set.
template <class T>
Shape<std::optional<T>> maybe(const Shape<T>& shape) {
  return {shape.read, shape.schema, [write = shape.write](const std::optional<T>& value) {
            return value ? write(*value) : Json();
          }};
}

template <class T>
Shape<std::vector<T>> list(const Shape<T>& item, std::size_t most) {
  return {[read = item.read, most](const Field& field) {
            std::vector<T> values;
            std::ranges::transform(field.items(most), std::back_inserter(values), read);
            return values;
          },
          [most, each = item.schema] {
            return Json{{"type", "array"}, {"maxItems", most}, {"items", each()}};
          },
          [write = item.write](const std::vector<T>& values) {
            Json written = Json::array();
            std::ranges::transform(values, std::back_inserter(written), write);
            return written;
          }};
}

/// A list, or one value in place of a list of one.
template <class T>
Shape<std::vector<T>> one_or_many(const Shape<T>& item, std::size_t most) {
  auto shape = list(item, most);
  shape.read = [one = item.read, many = shape.read](const Field& field) {
    return field.is_list() ? many(field) : std::vector{one(field)};
  };
  shape.schema = std::is_same_v<T, std::string>
                     ? shape.schema.with(R"("type": ["string", "number", "boolean", "array"])")
                     : [one = item.schema, many = shape.schema] {
                         return Json{{"anyOf", {one(), many()}}};
                       };
  return shape;
}

/// A text, or a list of its lines.
inline Shape<std::string> lines(const Shape<std::string>& line, std::size_t most) {
  const auto parts = one_or_many(line, most);
  return {[read = parts.read](const Field& field) {
            std::string text;
            for (const std::string& part : read(field)) {
              text += "\n" + part;
            }
            return text.erase(0, 1);
          },
          parts.schema};
}

enum class Presence : std::uint8_t {
  required,
  defaulted,  ///< A definition spells it out, and so keeps its meaning if the default changes.
  optional,   ///< A definition leaves it out while it is empty. Every new key must be so.
};

template <class Owner>
struct Key {
  std::string_view name;
  Presence presence = Presence::optional;
  std::function<void(const Field&, Owner&)> read;
  std::function<Json(const Owner&)> write;  ///< Null leaves the key out.
  Schema schema;

  /// `member` is a pointer to one, or a function that gives a reference to it.
  template <class Member, class T>
  Key(std::string_view key, Member member, const Shape<T>& shape, Presence how,
      std::string_view description)
      : name(key),
        presence(how),
        read([member, read = shape.read](const Field& field, Owner& owner) {
          std::invoke(member, owner) = read(field);
        }),
        write([member, write = shape.write, how](const Owner& owner) {
          const T& value = std::invoke(member, owner);
          return how == Presence::optional && value == T{} ? Json() : write(value);
        }),
        schema(shape.schema.with("description", description)) {
    if constexpr (std::is_same_v<T, bool>) {
      const Owner defaults{};
      schema = schema.with("default", std::invoke(member, defaults));
    }
  }

  Key(std::string_view key, decltype(read) reader, decltype(write) writer, Schema described)
      : name(key),
        read(std::move(reader)),
        write(std::move(writer)),
        schema(std::move(described)) {}

  /// The same key in a type that derives from its owner.
  template <std::derived_from<Owner> Derived>
  Key<Derived> in() const {
    Key<Derived> key(name, read, write, schema);
    key.presence = presence;
    return key;
  }
};

template <class Owner>
using Keys = std::vector<Key<Owner>>;

/// A key whose own keys belong to the same owner. They are read in the order given.
template <class Owner>
Key<Owner> group(std::string_view name, std::string_view description, Keys<Owner> keys) {
  const auto shared = std::make_shared<const Keys<Owner>>(std::move(keys));
  std::vector<std::string_view> known;
  std::ranges::transform(*shared, std::back_inserter(known), &Key<Owner>::name);
  const Schema schema = [shared] {
    Json json{{"type", "object"}, {"additionalProperties", false}};
    for (const Key<Owner>& key : *shared) {
      json["properties"][std::string(key.name)] = key.schema();
      if (key.presence == Presence::required) {
        json["required"].push_back(key.name);
      }
    }
    return json;
  };
  const auto read = [shared, known](const Field& field, Owner& owner) {
    field.allow_keys(known);
    for (const Key<Owner>& key : *shared) {
      if (const auto value =
              key.presence == Presence::required ? field.require(key.name) : field.find(key.name)) {
        key.read(*value, owner);
      }
    }
  };
  const auto write = [shared](const Owner& owner) {
    Json written = Json::object();
    for (const Key<Owner>& key : *shared) {
      if (Json value = key.write(owner); !value.is_null()) {
        written[std::string(key.name)] = std::move(value);
      }
    }
    return written;
  };
  return {name, read, write,
          description.empty() ? schema : schema.with("description", description)};
}

template <class Owner>
Shape<Owner> object(Keys<Owner> keys) {
  Key<Owner> all = group("", "", std::move(keys));
  return {[read = all.read](const Field& field) {
            Owner owner{};
            read(field, owner);
            return owner;
          },
          std::move(all.schema), all.write};
}

}  // namespace drover::shapes
