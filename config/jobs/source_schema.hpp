// The keys of a job that deal with the world outside: `source`, `notify` and `after`.
#pragma once

#include "config/documents/shapes.hpp"
#include "messages/job.hpp"

namespace drover {

shapes::Shape<Source> source_shape();
shapes::Shape<std::vector<Notification>> notify_shape();
shapes::Shape<std::vector<After>> after_shape();

/// How they fit the rest of the job, which was read from `root`. Throws Error.
void check_source(const document::Field& root, const Job& job);

}  // namespace drover
