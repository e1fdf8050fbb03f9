// A private folder for work that isn't whole yet. It goes with whatever is left in it.
#pragma once

#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {

class Draft {
 public:
  explicit Draft(const fs::path& parent) : path_(parent / ("drover-draft-" + random_hex(4))) {
    create_folder_durably(path_, 0700);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    result_of([this] { remove_tree(path_); });
  }

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace drover
