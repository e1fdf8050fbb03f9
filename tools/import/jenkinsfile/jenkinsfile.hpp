// A declarative Jenkinsfile: the definitions around its pipeline, and the top of that.
#pragma once

#include "tools/import/draft.hpp"
#include "tools/import/groovy/tokens.hpp"

namespace drover::import {

/// Throws SyntaxFault if it is no declarative pipeline.
void translate_jenkinsfile(std::string_view text, std::size_t first_line, Draft& draft);

}  // namespace drover::import
