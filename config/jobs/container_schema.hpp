// The keys `image` and `services`.
#pragma once

#include "config/documents/shapes.hpp"
#include "messages/job.hpp"

namespace drover {

shapes::Shape<std::string> image_shape();
shapes::Shape<std::vector<Service>> services_shape();

/// For a job or a stage, once all its keys are read.
void check_container(const document::Field& field, const Work& work);

}  // namespace drover
