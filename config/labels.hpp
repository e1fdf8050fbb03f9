// Label expressions in Jenkins's grammar: !, &&, ||, ->, <->, parentheses and quoted atoms.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

namespace drover {

class LabelExpression {
 public:
  /// A blank text matches every agent. Throws Error, which names the place of the fault.
  static LabelExpression parse(std::string_view text);

  bool matches(const std::set<std::string>& labels) const;

 private:
  struct Term;
  class Parser;

  std::shared_ptr<const Term> root_;
};

/// For the agents that match both. Throws Error if the two together pass a limit.
std::string narrowed_labels(const std::string& outer, const std::string& inner);

}  // namespace drover
