#include "actors/prefetch/maven/dependency_feed.hpp"

#include "actors/blobs/repository_path.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/prefetch/maven/metadata.hpp"
#include "config/limits.hpp"

namespace drover {
namespace {

/// Guesses wait while so many searches are under way.
constexpr std::size_t guess_window = 32;
constexpr std::size_t search_limit = 1000;
constexpr std::size_t file_limit = 100'000;
constexpr std::size_t hinted_file_limit = 10'000;
constexpr std::uint64_t hinted_bytes_limit = gibibyte;
/// A larger file that is only a guess is announced and sent when it is asked for.
constexpr std::uint64_t largest_hinted_file = 64 * mebibyte;

bool is_pom(const std::string& path) { return path.ends_with(".pom") && !may_change(path); }

std::optional<Pom> read_pom(const BlobRef& blob) {
  const auto text = result_of([&] {
    return blob && blob->size <= Pom::size_limit ? read_file(blob->file) : std::string();
  });
  return text ? parse_pom(text.value()) : std::nullopt;
}

}  // namespace

DependencyFeed::DependencyFeed(FeedContext& context, AttemptId attempt, std::string job,
                               std::vector<std::string> mirrors)
    : context_(context),
      attempt_(attempt),
      job_(std::move(job)),
      mirrors_(std::move(mirrors)),
      worker_(context.outlets.blob_work, context.outlets.turn) {}

void DependencyFeed::reset() {
  announced_.clear();
  sources_.clear();
}

void DependencyFeed::push() {
  if (mirrors_.empty() || context_.mode != PrefetchMode::full) {
    return;
  }
  worker_.run([library = context_.library, job = job_,
               mirrors = mirrors_] { return library->recorded_sets.find(job, mirrors); },
              [this](Result<RecordedSet> set) {
                std::erase_if(guesses_,
                              [](const Search& old) { return old.reason == Reason::recorded; });
                for (RecordedFile& file : set ? std::move(set.value()) : RecordedSet()) {
                  guess(std::move(file.path), Reason::recorded, file.mirror);
                }
              });
}

void DependencyFeed::answer(const std::string& path) {
  if (path.size() > limits::mirror_path_bytes) {
    return;
  }
  ++context_.counts.files_requested;
  if (mirrors_.empty() || !is_repository_path(path)) {
    return announce({path});
  }
  if (searches_ >= search_limit || mirror_of_.size() + sources_.size() >= 2 * file_limit) {
    return announce({.path = path, .failure = "the build asks its mirrors for too many files"});
  }
  ++searches_;
  ask_mirror({path});
}

void DependencyFeed::send_whole(const Digest& digest, bool is_doubted) {
  if (searches_ >= search_limit) {
    return context_.outlets.send(BlobUnavailable{digest, "the build asks for too many files"});
  }
  ++searches_;
  const RecordedFile& source = sources_.at(digest);
  context_.outlets.find(
      mirrors_[source.mirror], {.path = source.path, .since = since_, .is_doubted = is_doubted},
      life_.guard([this, digest](const Result<FoundFile>& found) {
        --searches_;
        if (found && found.value().blob && found.value().blob->digest == digest) {
          context_.lanes.append_whole(Lanes::awaited, found.value().blob);
        } else {
          context_.outlets.send(BlobUnavailable{
              digest, found ? "it has changed upstream during the build" : found.error().what()});
        }
        start_guesses();
      }));
}

void DependencyFeed::learn(const std::vector<std::string>& paths) {
  RecordedSet used;
  for (const std::string& path : paths) {
    if (const auto found = mirror_of_.find(path); found != mirror_of_.end()) {
      used.push_back({path, found->second});
    }
  }
  if (used.empty() || context_.mode != PrefetchMode::full || std::exchange(has_learned_, true)) {
    return;
  }
  context_.lasting.run(
      [library = context_.library, job = job_, mirrors = mirrors_, used = std::move(used)] {
        library->recorded_sets.learn(job, mirrors, used);
      },
      [job = job_](const Result<Done>& learned) {
        if (!learned) {
          report_warning("cannot record the dependencies of {}: {}", job, learned.error().what());
        }
      });
}

void DependencyFeed::ask_mirror(Search search) {
  const std::string& mirror = mirrors_[search.mirror];
  const FindFile request{
      search.path, search.reason == Reason::requested ? FindFile::Need::now : FindFile::Need::soon,
      since_};
  auto take = [this, search = std::move(search)](const Result<FoundFile>& found) mutable {
    BlobRef blob = found ? found.value().blob : nullptr;
    if (blob && mirrors_.size() > 1 && search.path.ends_with("/maven-metadata.xml") &&
        blob->size <= Pom::size_limit) {
      search.parts.push_back(std::exchange(blob, nullptr));
    }
    if (!found && search.failure.empty()) {
      search.failure = found.error().what();
    }
    // Like Maven, a request goes on past a repository that fails. A guess must not settle that.
    const bool goes_on =
        search.reason == Reason::requested || (found && search.reason == Reason::hinted);
    if (!blob && goes_on && search.mirror + 1 < mirrors_.size()) {
      ++search.mirror;
      return ask_mirror(std::move(search));
    }
    --searches_;
    search.parts.empty() ? conclude(search, blob) : merge(std::move(search));
    start_guesses();
  };
  context_.outlets.find(mirror, request, life_.guard(std::move(take)));
}

void DependencyFeed::merge(Search search) {
  // No mirror has the result, so it goes to the library, which drops it within hours.
  worker_.run(
      [library = context_.library, parts = search.parts] {
        std::vector<std::string> documents;
        for (const BlobRef& part : parts) {
          documents.push_back(read_file(part->file));
        }
        BlobDraft merged(library->blobs);
        merged.append(merge_metadata(documents));
        return merged.keep();
      },
      [this, search](const Result<BlobRef>& merged) {
        conclude(search, merged ? merged.value() : search.parts.front());
      });
}

void DependencyFeed::conclude(const Search& search, const BlobRef& blob) {
  const std::string& path = search.path;
  const bool is_requested = search.reason == Reason::requested;
  if (is_pom(path) && search.reason == Reason::hinted) {
    consult([path, blob](PomHints& hints) { return hints.take(path, read_pom(blob)); });
  } else if (is_pom(path) && is_requested && blob && context_.mode != PrefetchMode::off) {
    consult([path](PomHints& hints) { return hints.follow(path); });
  }
  if (!blob) {
    if (is_requested) {
      announce({.path = path, .failure = search.failure});
    }
    return;
  }

  if (!is_requested) {
    if (announced_.contains(path) ||
        (search.reason == Reason::hinted &&
         (blob->size > largest_hinted_file || hinted_bytes_ >= hinted_bytes_limit))) {
      return;
    }
    ++context_.counts.files_pushed;
    hinted_bytes_ += search.reason == Reason::hinted ? blob->size : 0;
  }
  // What was found past a mirror that failed is not what the next attempt should get unasked.
  if (!may_change(path) && search.failure.empty()) {
    mirror_of_[path] = search.mirror;
    announced_.insert(path);
  }
  sources_[blob->digest] = {path, search.mirror};
  announce({path, true, blob->digest, blob->size});
  if (blob->size > 0) {
    // Maven reads all the POMs of a graph before any of its jars.
    const bool is_urgent = is_requested || (is_pom(path) && search.reason == Reason::hinted);
    context_.lanes.append_whole(is_urgent ? Lanes::awaited : Lanes::expected, blob);
  }
}

void DependencyFeed::guess(std::string path, Reason reason, std::size_t mirror) {
  guesses_.push_back({std::move(path), reason, mirror});
  start_guesses();
}

void DependencyFeed::start_guesses() {
  for (; !guesses_.empty() && searches_ < guess_window; guesses_.pop_front()) {
    if (guesses_.front().reason != Reason::hinted || hinted_bytes_ < hinted_bytes_limit) {
      ++searches_;
      ask_mirror(guesses_.front());
    }
  }
}

void DependencyFeed::announce(MirrorFile file) {
  if (news_.empty()) {
    context_.outlets.turn(life_.guard([this] {
      context_.outlets.send(MirrorFiles{attempt_, std::exchange(news_, {})});
    }));
  }
  news_.push_back(std::move(file));
}

void DependencyFeed::consult(std::function<PomHints::Paths(PomHints&)> call) {
  worker_.run([hints = hints_, call = std::move(call)] { return call(*hints); },
              [this](Result<PomHints::Paths> paths) {
                for (std::string& path : paths.value()) {
                  if (++hinted_files_ <= hinted_file_limit) {
                    const auto known = mirror_of_.find(path);
                    const std::size_t mirror = known == mirror_of_.end() ? 0 : known->second;
                    guess(std::move(path), Reason::hinted, mirror);
                  }
                }
              });
}

}  // namespace drover
