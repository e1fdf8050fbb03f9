#include "tools/jenkins/artifacts.hpp"

#include <deque>
#include <set>

#include "actors/streams/artifacts/archive.hpp"
#include "tools/http/routes/stage_choice.hpp"

namespace drover::jenkins {
namespace {

constexpr std::size_t bytes_per_path = 100;

/// Has one archive open at a time, since a build may have a thousand.
class Paths {
 public:
  Paths(const Farm& farm, const BuildRecord& build) : farm_(farm) {
    for (const AttemptRecord* attempt : http::finished_attempts_in(farm, {}, build)) {
      files_.push_back(attempt->name_in(build.name));
    }
  }

  /// For rising indexes.
  std::optional<std::string> at(std::size_t index) {
    auto path = next();
    while (path && given_++ < index) {
      path = next();
    }
    return path;
  }

 private:
  std::optional<std::string> next() {
    while (true) {
      if (archive_ && read_ < archive_->count()) {
        if (std::string path = archive_->at(read_++).path; !seen_.contains(path)) {
          remember(path);
          return path;
        }
      } else if (files_.empty()) {
        return std::nullopt;
      } else {
        archive_.emplace(farm_.file_of(files_.front(), StreamKind::artifacts));
        files_.pop_front();
        read_ = 0;
      }
    }
  }

  void remember(const std::string& path) {
    if (files_.empty()) {
      return;
    }
    seen_.insert(path);
    seen_bytes_ += path.size() + bytes_per_path;
    if (seen_bytes_ > answer_limit) {
      throw Error(
          Error::Kind::too_large,
          "the build has too many artifacts for this list; `drover artifacts` has them all");
    }
  }

  Farm farm_;
  std::deque<AttemptName> files_;  ///< Not yet opened.
  std::optional<Archive> archive_;
  std::uint64_t read_ = 0;
  std::size_t given_ = 0;
  std::set<std::string> seen_;
  std::size_t seen_bytes_ = 0;
};

}  // namespace

Value artifacts_of(const Farm& farm, const BuildRecord& build) {
  return Value::Sequence{
      [paths = std::make_shared<Paths>(farm, build)](std::size_t index) -> Value {
        const auto path = paths->at(index);
        if (!path) {
          return {};
        }
        const std::string name = path->substr(path->rfind('/') + 1);
        return Object{"", {{"relativePath", *path}, {"fileName", name}, {"displayPath", name}}};
      }};
}

}  // namespace drover::jenkins
