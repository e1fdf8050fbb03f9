// Whether a job's stages fit together, and use only variables that they will have.
#pragma once

#include "config/documents/document.hpp"
#include "messages/job.hpp"

namespace drover {

/// `root` is what the job was read from. Throws an Error that gives the line.
void check_graph(const document::Field& root, const Job& job);

}  // namespace drover
