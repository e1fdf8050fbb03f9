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

/// Equal to any text that holds it. `CHECK(text == Mentions{"word"})` shows both when it fails.
struct Mentions {
  std::string part;

  friend bool operator==(std::string_view text, const Mentions& mentions) {
    return text.find(mentions.part) != std::string_view::npos;
  }
  friend doctest::String toString(const Mentions& mentions) {
    return ("..." + mentions.part + "...").c_str();
  }
};

}  // namespace drover::test
