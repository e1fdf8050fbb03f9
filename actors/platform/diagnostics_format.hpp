// How the lines of diagnostics.hpp are written.
#pragma once

namespace drover {

/// From now on each is a JSON object, with the keys time, level and message.
void report_as_json();

}  // namespace drover
