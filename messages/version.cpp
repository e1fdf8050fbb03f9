#include "messages/version.hpp"

namespace drover {

std::string_view program_version() { return DROVER_VERSION; }

}  // namespace drover
