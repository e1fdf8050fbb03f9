// The files through which the cache supplies a build's keeper, in the build's folder "supplies".
// Like that folder's, this is a stable format.
//
//   ready     agent → keeper: the tools are in place; it holds options for the JVMs that they start
//   refusal   agent → keeper: why they aren't
//   requests  a named pipe, keeper → cache, of lines "NUMBER PATH"; with the number 0, the
//             build has only taken a known file
//   replies   a named pipe, cache → keeper, of lines "NUMBER found FILE", "NUMBER missing " and
//             "NUMBER failed WHY"
//   known     cache → Maven: a line "PATH\tFILE" for each release that is ready to be copied
//   classes/  the JVMs' logs of the classes that they load
//   maven/    the keeper's extension for Maven
//
// Either pipe may lose a line, and the cache may restart. So the keeper repeats its open requests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

class SupplyFolder {
 public:
  explicit SupplyFolder(fs::path path) : path_(std::move(path)) {}

  /// Never creates the build's own folder, which is a start record.
  void create() const { fs::create_directory(path_); }

  const fs::path& path() const { return path_; }
  fs::path ready() const { return path_ / "ready"; }
  fs::path refusal() const { return path_ / "refusal"; }
  fs::path requests() const { return path_ / "requests"; }
  fs::path replies() const { return path_ / "replies"; }
  fs::path known() const { return path_ / "known"; }
  fs::path class_logs() const { return path_ / "classes"; }
  fs::path maven() const { return path_ / "maven"; }

 private:
  fs::path path_;
};

/// So many requests are open at most, which makes their replies fit a pipe.
constexpr std::size_t open_request_limit = 32;

struct FileRequest {
  std::uint64_t number = 0;
  std::string path;

  std::string line() const;
  static std::optional<FileRequest> parse(std::string_view line);
};

struct FileReply {
  enum class Verdict : std::uint8_t { found, missing, failed };

  std::uint64_t number = 0;
  Verdict verdict = Verdict::missing;
  std::string text;  ///< A file that stays until the build ends, or why there is none.

  std::string line() const;
  static std::optional<FileReply> parse(std::string_view line);
};

/// Cuts what comes through a pipe into lines. It drops one that is longer than any of the above.
class LineCutter {
 public:
  std::vector<std::string> add(std::string_view bytes);

 private:
  std::string unfinished_;
};

/// Writes all of it or nothing, without blocking.
void write_line(const Fd& pipe, const std::string& line);

/// Whether a start script passes the path on to its JVM as it is, inside an option.
bool fits_in_options(const fs::path& path);

}  // namespace drover
