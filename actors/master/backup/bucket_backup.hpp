// The part of a backup that comes from a bucket.
#pragma once

#include "actors/master/backup/backup_file.hpp"
#include "actors/master/storage/bucket.hpp"
#include "actors/master/store/database.hpp"

namespace drover {

/// Adds the streams of the attempts that have finished in `snapshot`, as the files that a home
/// would have. They pass through `scratch` a few at a time.
void copy_finished_attempts(Bucket& bucket, Database& snapshot, const fs::path& scratch,
                            BackupWriter& writer);

}  // namespace drover
