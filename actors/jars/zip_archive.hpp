// Writes and unpacks zip files with libzip. Equal input gives equal bytes, and so equal digests.
#pragma once

#include <string>

#include "actors/platform/file.hpp"

namespace drover {

/// Packs what is below `folder`, following links. Throws Error past the limits on files and size.
void zip_folder(const fs::path& folder, const fs::path& zip);

/// Copies a zip, without any script in front of it, and gives one entry new content. The others
/// keep their order and their compressed bytes.
void copy_zip_with_entry(const fs::path& zip, const fs::path& copy, const std::string& name,
                         std::string_view content);

/// Makes only plain files and folders, and none outside `folder`.
void unzip(const fs::path& zip, const fs::path& folder);

}  // namespace drover
