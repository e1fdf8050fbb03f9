// The names of OCI images.
#pragma once

#include <string>

namespace drover {

/// With the registry that Docker would take a short name to mean, as podman has no default. Throws
/// Error unless the text is [HOST[:PORT]/]NAME[:TAG][@DIGEST], and so no option and no file.
std::string full_image_reference(const std::string& text);

}  // namespace drover
