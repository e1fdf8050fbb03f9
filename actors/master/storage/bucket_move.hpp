// Between a home and a bucket, while no master runs there. Every call blocks, and throws Error.
#pragma once

#include "actors/master/storage/bucket.hpp"

namespace drover {

/// Uploads all the streams and blobs of the home's farm, which is made if need be.
void move_files_to(Bucket& bucket, const fs::path& home);

/// Empties the home's cache of streams, checks the label, and fetches the blobs that the home
/// lacks.
void take_up(Bucket& bucket, const fs::path& home);

}  // namespace drover
