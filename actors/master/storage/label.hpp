// A prefix belongs to one farm, since a master deletes there whatever it doesn't know. Its object
// `format` says "drover storage 1 AUTHORITY", and then "moving" until the farm's files are all
// there.
#pragma once

#include "actors/master/storage/bucket.hpp"

namespace drover {

/// Every call blocks, and throws Error.
class Label {
 public:
  /// Of any farm, for require_room() alone.
  Label() = default;
  /// Of the home's farm.
  explicit Label(const fs::path& home);

  /// Throws unless the prefix is empty, or holds part of a move of this farm.
  void require_room(Bucket& bucket) const;
  void begin_move(Bucket& bucket) const;
  /// Throws unless the prefix is this farm's. It ends a move, so it is for a home that is attached.
  void check(Bucket& bucket) const;

 private:
  std::string text_ = "drover storage 1 ";
};

}  // namespace drover
