// The master's jars, by digest. Thread-safe; every call may block.
#pragma once

#include <memory>
#include <string_view>

#include "actors/classes/class_path_rules.hpp"
#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

/// A jar on its way in. It leaves nothing behind unless it is committed.
class JarUpload {
 public:
  virtual ~JarUpload() = default;
  virtual void append(std::string_view bytes) = 0;
  /// Verifies the digest and makes the jar durable. Throws Error if it doesn't match.
  virtual void commit() = 0;
};

class JarStore {
 public:
  explicit JarStore(fs::path folder);

  /// Whether it holds a jar with this digest and size.
  bool has(const Digest& digest, std::uint64_t size) const;
  std::unique_ptr<JarUpload> begin_upload(const Digest& digest);

 private:
  fs::path path_of(const Digest& digest) const;

  fs::path folder_;
};

}  // namespace drover
