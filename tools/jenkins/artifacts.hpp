// A build's artifacts as Jenkins lists them: those of all its finished stages, and each path once.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/jenkins/exported.hpp"

namespace drover::jenkins {

/// It can be read once, and the farm must outlive it.
Value artifacts_of(const Farm& farm, const BuildRecord& build);

}  // namespace drover::jenkins
