// One text of a test case on its way into a report: gathered in bounded memory, masked, and only
// then cut to its limit, so that the cut never leaves a part of a secret behind.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "messages/ids.hpp"

namespace drover {

using Mask = std::function<std::string(std::string_view)>;

class CaseText {
 public:
  /// A longer secret that lies across the cut may go unnoticed.
  static constexpr std::size_t longest_secret = 64 * kibibyte;

  explicit CaseText(std::size_t limit, std::string_view start = {}) : limit_(limit) { add(start); }

  void add(std::string_view piece) { kept_ += piece.substr(0, room()); }
  bool is_blank() const;
  /// UTF-8, and within the limit.
  std::string masked(const Mask& mask) const;

 private:
  std::size_t room() const { return limit_ + longest_secret - kept_.size(); }

  std::size_t limit_;
  std::string kept_;
};

}  // namespace drover
