// A stage's `when`, as drover's condition.
#pragma once

#include "tools/import/values.hpp"

namespace drover::import {

/// Empty if it sets no condition. Gives up unless it can read all of it.
std::string condition_of(const Call& when, const Values& values, const Scope& scope, Draft& draft);

/// Either may be empty.
std::string both(const std::string& first, const std::string& second);

}  // namespace drover::import
