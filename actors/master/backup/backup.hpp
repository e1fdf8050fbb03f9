// Copies a master's home into one file, and makes a home from such a file. Both block, and leave
// nothing behind when they throw.
#pragma once

#include <vector>

#include "actors/master/store/values.hpp"
#include "actors/platform/file.hpp"
#include "config/settings/services.hpp"
#include "messages/ids.hpp"

namespace drover {

/// Works whether or not the master runs. Replaces `file` only if that is an earlier backup.
/// Returns the jars that jobs need and the home lacked. What a database and a bucket keep for the
/// home comes from there.
std::vector<Digest> back_up(const fs::path& home, const fs::path& file);

/// `home` must be empty, or missing. Build numbers leap ahead if the old master may have gone on
/// since the backup: it was running then, its home shows that it has, or `has_run_since` says so.
/// The farm moves on to `services`, which must be empty.
Restoration restore(const fs::path& file, const fs::path& home, bool has_run_since = false,
                    const Services& services = {});

}  // namespace drover
