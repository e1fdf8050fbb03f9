// The keys that a farm's masters share: the authority's, the secrets' and the one for spawning. The
// database has them sealed with the key file, and each master has them open in its home.
#pragma once

#include "actors/platform/cipher.hpp"

namespace drover {

class FarmKeys {
 public:
  /// Throws Error if the key file is unusable, or missing and not to be made.
  FarmKeys(const fs::path& key_file, bool may_make);

  /// First makes those that the home lacks, as far as it can.
  std::string seal_from(const fs::path& home) const;
  /// False if some were never made. Throws Error if the key is wrong, or the home another farm's.
  bool open_into(const fs::path& home, const std::string& sealed) const;

 private:
  fs::path file_;
  CipherKey key_{};
};

}  // namespace drover
