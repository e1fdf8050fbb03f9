#include "tools/http/routes/artifact_routes.hpp"

#include <fmt/core.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "actors/streams/artifacts/archive.hpp"
#include "config/wording.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/build_routes.hpp"
#include "tools/http/routes/ranges.hpp"
#include "tools/http/routes/stage_choice.hpp"

namespace drover::http {
namespace {

constexpr std::uint64_t entries_per_piece = 500;

class FileStream final : public Stream {
 public:
  FileStream(Archive archive, Artifact artifact, std::uint64_t from)
      : archive_(std::move(archive)), artifact_(std::move(artifact)), sent_(from) {}

  void next(Deliver deliver) override {
    deliver(result_of([&] {
      std::string block = archive_.read(artifact_, sent_);
      sent_ += block.size();
      return Piece{std::move(block), sent_ == artifact_.size};
    }));
  }

 private:
  Archive archive_;
  Artifact artifact_;
  std::uint64_t sent_;
};

/// A JSON list, of which only a piece is ever in memory.
class ListStream final : public Stream {
 public:
  struct Source {
    std::string stage;
    std::function<fs::path()> file;  ///< Called late, as a cache may not hold them all.
  };

  ListStream(std::deque<Source> sources, std::uint64_t limit, std::string ending)
      : sources_(std::move(sources)), limit_(limit), ending_(std::move(ending)) {}

  void next(Deliver deliver) override {
    deliver(result_of([&] {
      std::string text = std::exchange(is_first_, false) ? "[" : "";
      for (auto left = entries_per_piece; !sources_.empty() && sent_ < limit_ && left > 0; --left) {
        if (!archive_) {
          archive_.emplace(sources_.front().file());
        }
        if (next_ < archive_->count()) {
          if (const Artifact artifact = archive_->at(next_++);
              ("/" + artifact.path).ends_with(ending_)) {
            text += (sent_++ == 0 ? "" : ",") + describe(artifact);
          }
        } else {
          sources_.pop_front();
          archive_.reset();
          next_ = 0;
        }
      }
      return sources_.empty() || sent_ == limit_ ? Piece{text + "]\n", true} : Piece{text};
    }));
  }

 private:
  std::string describe(const Artifact& artifact) const {
    return json_text({{"path", artifact.path},
                      {"escaped_path", percent_encode(artifact.path)},
                      {"stage", sources_.front().stage},
                      {"size", artifact.size},
                      {"executable", artifact.is_executable},
                      {"sha256", artifact.digest.hex()}});
  }

  std::deque<Source> sources_;
  std::uint64_t limit_;
  std::string ending_;
  std::optional<Archive> archive_;
  std::uint64_t next_ = 0;
  std::uint64_t sent_ = 0;
  bool is_first_ = true;
};

BuildRecord finished_build_in(const Farm& farm, const Request& request) {
  BuildRecord build = build_in(farm, request);
  if (build.state != BuildState::finished && !build.has_stages) {
    throw Error(Error::Kind::conflict,
                fmt::format("{} is still {}, and has no artifacts until it has finished",
                            build.name.text(), name_of(build.state)));
  }
  return build;
}

}  // namespace

Response artifact_response(const Farm& farm, const Request& request, const BuildRecord& build,
                           const std::string& path) {
  std::optional<Archive> archive;
  std::optional<Artifact> artifact;
  for (auto attempts = finished_attempts_in(farm, request, build); !artifact && !attempts.empty();
       attempts.pop_back()) {
    artifact =
        archive.emplace(farm.file_of(attempts.back()->name_in(build.name), StreamKind::artifacts))
            .find(path);
  }
  if (!artifact) {
    throw Error(
        Error::Kind::not_found,
        fmt::format("{} has no artifact {}; `drover artifacts {} {}` lists those it has",
                    build.name.text(), wording::quote(path), build.name.job, build.name.number));
  }
  const std::string name = percent_encode(path.substr(path.rfind('/') + 1));
  const Headers headers{{"Content-Type", "application/octet-stream"},
                        {"Content-Disposition", "attachment; filename*=UTF-8''" + name},
                        {"Content-Security-Policy", "sandbox; default-src 'none'"},
                        {"ETag", '"' + artifact->digest.hex() + '"'}};
  Response response = ranged_response(request, headers, artifact->size, [&](std::uint64_t from) {
    return std::make_shared<FileStream>(std::move(*archive), *artifact, from);
  });
  if (response.status == 200 &&
      artifact->size <= archive::block_size) {  // Spares a turn of two threads.
    response.stream->next([&](Result<Piece> piece) { response.body = piece.value().bytes; });
    response.stream.reset();
  }
  return response;
}

std::vector<Route> artifact_routes(const Farm& whole) {
  const Binding to(whole);
  const auto list = [](const Farm& farm, const Request& request) {
    const auto limit = lookup(request.query, "limit");
    const BuildRecord build = finished_build_in(farm, request);
    std::deque<ListStream::Source> sources;
    for (const AttemptRecord* attempt : finished_attempts_in(farm, request, build)) {
      sources.push_back({shown_stage_name(attempt->stage),
                         std::bind_front(&Farm::file_of, farm, attempt->name_in(build.name),
                                         StreamKind::artifacts)});
    }
    if (!sources.empty()) {
      sources.front().file();  // While a failure can still be told.
    }
    return Response{.headers = {{"Content-Type", "application/json"}},
                    .stream = std::make_shared<ListStream>(
                        std::move(sources), limit ? parse_number("limit", *limit) : UINT64_MAX,
                        lookup(request.query, "ending").value_or(""))};
  };
  const auto fetch = [](const Farm& farm, const Request& request) {
    return artifact_response(farm, request, finished_build_in(farm, request),
                             request.captures.at("path"));
  };
  const std::string artifacts = "/api/v1/jobs/{job}/builds/{number}/artifacts";
  return {{"GET", artifacts, Role::viewer, Threads::read, to(list)},
          {"GET", artifacts + "/{path...}", Role::viewer, Threads::slow_read, to(fetch)}};
}

}  // namespace drover::http
