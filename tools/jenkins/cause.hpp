// Why a build was started, in the fields that Jenkins's clients read.
#pragma once

#include "tools/jenkins/exported.hpp"

namespace drover::jenkins {

/// `cause` is a build's: a token's name, or a sentence of the master's such as "after JOB#N".
Object cause_of(const std::string& cause);

}  // namespace drover::jenkins
