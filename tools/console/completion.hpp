// What may come next on a command line. The command table says what each place takes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace drover::console {

using Words = std::vector<std::string>;

/// One key of each element of a listing of the API, such as the "name" of "/jobs".
using Lookup = std::function<Words(const std::string& listing, const std::string& key)>;

/// Asks the master that the arguments name. One that is away or refuses has nothing to offer.
Lookup lookup_at_master(const cli::Arguments& arguments);

/// The words, in order, that the last one may be the beginning of. It is empty after a blank.
/// A folder ends in a slash.
Words complete(const Words& words, const Lookup& lookup, bool in_console);

}  // namespace drover::console
