// Replaces secrets in a stream of output with ****, however the stream is cut into pieces.
//
// It holds back only an ending that could be the start of a secret, so its memory is bounded by the
// longest one. Secrets that touch or overlap become one mask.
#pragma once

#include <bitset>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace drover {

class Masker {
 public:
  /// Each is masked in all its spellings. Each longer line of a secret is masked by itself too,
  /// since scripts often reflow a key.
  explicit Masker(const std::map<std::string, std::string>& secrets);

  /// Returns what may be shown by now. That stays valid until the next call.
  std::string_view pass(std::string_view bytes);
  /// Ends a stream, and returns what was held back. A long start of a secret is masked, because
  /// the step may have been ended while it printed the rest.
  std::string_view flush();
  /// For a text that is a stream by itself.
  std::string pass_whole(std::string_view text) {
    std::string shown(pass(text));
    return shown += flush();
  }

 private:
  /// The length of the longest pattern that the text begins with.
  std::size_t match_at(std::string_view text) const;
  std::size_t length_of_open_ending() const;
  std::string_view release(std::size_t count);

  std::vector<std::string> patterns_;  ///< Sorted.
  std::bitset<1U << 16> openings_;  ///< Their first two bytes, which rule out most places at once.
  std::size_t longest_ = 0;
  std::string held_;
  std::size_t covered_ = 0;  ///< So much of `held_` is the rest of a secret that began before it.
  bool in_mask_ = false;
  std::string shown_;
};

}  // namespace drover
