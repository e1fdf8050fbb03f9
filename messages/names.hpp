// One spelling for each value of an enum, shared by job files, JSON, tables and the store.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace drover {

// An enum takes part through a function `names(Enum)` that lists its spellings in order.

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names(Enum{}).at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto all = names(Enum{});
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index] == name) {
      return static_cast<Enum>(index);
    }
  }
  return std::nullopt;
}

}  // namespace drover
