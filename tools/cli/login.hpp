// The master that `drover login` has named, kept with its token in a file that only its owner
// reads.
#pragma once

#include <optional>

#include "tools/cli/remote.hpp"

namespace drover::cli {

/// Nothing if the user has no folder for settings.
std::optional<fs::path> login_file();

void store_login(const fs::path& file, const Whereabouts& master);

/// Throws Error if the file is damaged, or of another format.
std::optional<Whereabouts> stored_login();

}  // namespace drover::cli
