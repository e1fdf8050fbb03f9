// For tests of what a user is told.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "messages/result.hpp"

namespace drover::test {

/// The message of the Error that `work` throws, or "accepted".
template <class Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Equal to any text that holds it. `CHECK(text == Mentions{"word"})` shows both when it fails.
struct Mentions {
  std::string part;

  friend bool operator==(std::string_view text, const Mentions& mentions) {
    return has(text, mentions.part);
  }
  friend doctest::String toString(const Mentions& mentions) {
    return ("..." + mentions.part + "...").c_str();
  }
};

}  // namespace drover::test
