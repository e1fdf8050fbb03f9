#include "actors/streams/logs/masker.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace drover {
namespace {

using Secrets = std::map<std::string, std::string>;

/// The rule, spelt out for a whole text.
std::string masked_at_once(const std::string& text, const std::vector<std::string>& secrets) {
  std::vector<bool> covered(text.size());
  for (const std::string& secret : secrets) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text.compare(at, secret.size(), secret) == 0) {
        std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(at), secret.size(), true);
      }
    }
  }
  std::string masked;
  for (std::size_t at = 0; at < text.size(); ++at) {
    masked += !covered[at] ? text.substr(at, 1) : at > 0 && covered[at - 1] ? "" : "****";
  }
  return masked;
}

TEST_CASE("masking doesn't depend on how the writes are split") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::minstd_rand random(seed);
    const auto word = [&](std::size_t longest) {
      std::string letters(1 + random() % longest, 'a');
      std::ranges::generate(letters, [&] { return "aabc"[random() % 4]; });
      return letters;
    };
    const std::vector secrets{word(6), word(6) + "b"};
    Masker masker(Secrets{{"A", secrets[0]}, {"B", secrets[1]}});
    std::string text;
    std::string shown;
    for (int write = 0; write < 20; ++write) {
      const std::string piece = word(5);
      text += piece;
      shown += masker.pass(piece);
    }
    shown += masker.flush();
    REQUIRE_MESSAGE(shown == masked_at_once(text, secrets), "seed ", seed);
  }
}

TEST_CASE("the masker holds back only what could begin a secret") {
  Masker masker(Secrets{{"A", "hunter2"}});
  CHECK(masker.pass("a hunt") == "a ");
  CHECK(masker.pass("ing trip") == "hunting trip");
}

TEST_CASE("a secret that is cut off is masked if much of it was printed") {
  Masker masker(Secrets{{"A", "correct horse battery staple"}});
  CHECK(masker.pass("it is correct horse batt") == "it is ");
  CHECK(masker.flush() == "****");
  CHECK(masker.pass("that is correct") == "that is ");
  CHECK(masker.flush() == "correct");
}

TEST_CASE("a secret that ends one step and begins the next gets a mask in each") {
  Masker masker(Secrets{{"A", "hunter2"}});
  CHECK(masker.pass("hunter2") == "****");
  CHECK(masker.flush() == "");
  CHECK(masker.pass("hunter2") == "****");
}

TEST_CASE("the lines of a key are masked even if a script reflows them") {
  Masker masker(Secrets{{"A", "{\n  first-long-line\r\nsecond-long-line\n}\n"}});
  CHECK(masker.pass("{ first-long-line second-long-line }\n") == "{ **** **** }\n");
}

}  // namespace
}  // namespace drover
