// Says what is slow or wrong in a farm, and what to do about it.
#pragma once

#include "actors/admin/examination.hpp"

namespace drover {

struct Finding {
  std::string kind;  ///< For scripts, as "slow-disk".
  std::string problem;
  std::string advice;
};

/// The master's own troubles come first, since they cause others. A kind that many agents or builds
/// share is given for the first few, with a count of the rest.
std::vector<Finding> diagnose(const Examination& farm);

}  // namespace drover
