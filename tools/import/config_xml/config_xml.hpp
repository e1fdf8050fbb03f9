// The config.xml of a freestyle, a Maven or a Pipeline job.
#pragma once

#include "tools/import/draft.hpp"

namespace drover::import {

/// Throws SyntaxFault if it is no such job. It copies no password or token.
void translate_config_xml(std::string_view text, Draft& draft);

}  // namespace drover::import
