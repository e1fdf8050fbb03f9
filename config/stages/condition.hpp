// A stage's `when`.
//
//   condition = part, joined by || and && and negated by !, in that order of strength
//   part      = ( condition ) | changed( value ) | value | value == value | value != value |
//               value ~ value
//   value     = VARIABLE | "text" | 'text' | a number | true | false
//
// Values are text, and a variable's is never read as syntax. A value alone holds unless it is
// empty, "false" or "0". After ~ stands a glob, in which * also matches a slash.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "messages/job.hpp"
#include "messages/revision.hpp"

namespace drover {

class Condition {
 public:
  /// A blank text always holds. Throws Error, which names the place of the fault.
  static Condition parse(std::string_view text);

  /// A variable that is missing is empty.
  bool holds(const Variables& variables, const ChangedPaths& changed = {}) const;

  bool is_blank() const { return !root_; }
  /// Those that it reads, once each and in order.
  const std::vector<std::string>& variables() const { return variables_; }

 private:
  struct Term;
  class Parser;

  std::shared_ptr<const Term> root_;
  std::vector<std::string> variables_;
};

}  // namespace drover
