#include "actors/prefetch/jvm/class_feed.hpp"

#include <algorithm>

#include "actors/platform/diagnostics.hpp"
#include "config/limits.hpp"

namespace drover {
namespace {

/// So much of a wanted entry counts as the answer. The rest follows as a hint.
constexpr std::uint64_t answer_size = 256 * kibibyte;
/// Requests that come faster than their hints are found go without.
constexpr std::size_t walk_limit = 64;

struct Lesson {
  Profile run;
  std::uint64_t hints_used = 0;
};

Lesson lesson_in(const JvmReads& reads, JarAnalyses& analyses,
                 std::map<Digest, std::vector<bool>> unused_hints) {
  std::vector<AnalysisRef> jars;
  for (const Digest& digest : reads.jars) {
    jars.push_back(analyses.of(digest));
  }
  Lesson lesson;
  for (const auto& [jar, offset] : reads.entries) {
    if (const auto index = jar < jars.size() ? jars[jar]->entry_at(offset) : std::nullopt) {
      lesson.run.push_back(jars[jar]->entry(*index).name);
      if (auto& unused = unused_hints[reads.jars[jar]]; *index < unused.size() && unused[*index]) {
        unused[*index] = false;
        ++lesson.hints_used;
      }
    }
  }
  return lesson;
}

}  // namespace

ClassFeed::ClassFeed(FeedContext& context, std::vector<ClassPathFile> files, std::string main)
    : context_(context),
      files_(std::move(files)),
      main_(std::move(main)),
      worker_(context.outlets.blob_work, context.outlets.turn) {
  for (const ClassPathFile& file : files_) {
    digests_.insert(file.digest);
  }
}

void ClassFeed::push() {
  worker_.cancel();
  hints_.reset();
  jars_.clear();
  is_opening_ = !std::ranges::all_of(files_, [&](const ClassPathFile& file) {
    return context_.lanes.is_held(file.digest, {0, file.size});
  });
  if (!is_opening_) {
    return;
  }
  worker_.run(
      [library = context_.library, files = files_] {
        std::vector<Result<AnalysisRef>> opened;
        for (const ClassPathFile& file : files) {
          opened.push_back(result_of([&] { return library->analyses.of(file.digest); }));
        }
        return opened;
      },
      [this](const auto& opened) { send_outlines(opened.value()); });
}

void ClassFeed::send_outlines(const std::vector<Result<AnalysisRef>>& opened) {
  std::vector<AnalysisRef> jars;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const ClassPathFile& file = files_[index];
    if (!opened[index]) {
      context_.outlets.send(BlobUnavailable{file.digest, opened[index].error().what()});
      continue;
    }
    const AnalysisRef& jar = jars_[file.digest] = jars.emplace_back(opened[index].value());
    const std::vector<ByteRange> whole{{0, jar->size()}};
    if (context_.lanes.is_held(file.digest, whole.front())) {
      continue;
    }
    // A class folder is unpacked before the JVM starts, so all of it is its outline.
    const auto& outline = file.is_folder ? whole : jar->outline();
    context_.outlets.send(JarOutline{{file.digest, jar->size(), outline}});
    for (const ByteRange& range : outline) {
      context_.lanes.append(Lanes::outlines, {jar->blob(), range});
    }
  }
  is_opening_ = false;
  if (context_.mode != PrefetchMode::off) {
    send_first_hints(jars);
  }
  for (const WantBytes& request : std::exchange(early_requests_, {})) {
    answer(request);
  }
}

void ClassFeed::send_first_hints(const std::vector<AnalysisRef>& jars) {
  hints_ = std::make_shared<std::optional<Hints>>();
  const bool is_full = context_.mode == PrefetchMode::full;
  worker_.run(
      [library = context_.library, hints = hints_, jars, main = main_, is_full] {
        const auto found =
            result_of([&] { return is_full ? library->profiles.find(main) : Profile(); });
        const Profile profile = found ? found.value() : Profile();
        return std::pair(hints->emplace(jars).at_start(main, profile), !profile.empty());
      },
      [this, jars, is_full](auto found) {
        auto& [spans, had_profile] = found.value();
        context_.counts.profiles_applied += had_profile ? 1 : 0;
        for (Span& span : spans) {  // These go behind what a build's earlier steps need.
          context_.lanes.append(Lanes::hinted, std::move(span));
        }
        for (const AnalysisRef& jar : is_full ? jars : std::vector<AnalysisRef>()) {
          context_.lanes.append_whole(Lanes::background, jar->blob());
        }
      });
}

void ClassFeed::answer(const WantBytes& request) {
  if (is_opening_) {
    if (early_requests_.size() < limits::class_path_files) {
      early_requests_.push_back(request);
    }
    return;
  }
  const auto found = jars_.find(request.digest);
  ByteRange wanted = request.range;
  if (found == jars_.end() || wanted.begin >= wanted.end || wanted.end > found->second->size()) {
    return;
  }
  const JarAnalysis& jar = *found->second;
  ++context_.counts.requests;
  context_.counts.round_trips += context_.lanes.is_held(request.digest, wanted) ? 0 : 1;
  const auto index = jar.entry_at(wanted.begin);
  const std::uint64_t entry_end = index ? jar.entry(*index).extent.end : wanted.end;
  wanted.end = std::max(wanted.end, std::min(entry_end, wanted.begin + answer_size));
  context_.lanes.append(Lanes::answers, {jar.blob(), wanted});
}

void ClassFeed::hint_after(const WantBytes& request) {
  if (hints_ && covers(request.digest) && worker_.backlog() < walk_limit) {
    worker_.run([hints = hints_,
                 request] { return hints->value().after(request.digest, request.range.begin); },
                [this](Result<std::vector<Span>> spans) {
                  // The latest hints are about what the JVM is doing now.
                  context_.lanes.prepend(Lanes::hinted, std::move(spans.value()));
                });
  }
}

bool ClassFeed::note_hint(const Span& span) {
  const auto jar = jars_.find(span.blob->digest);
  if (jar == jars_.end()) {
    return false;
  }
  std::vector<bool>& unused = unused_hints_[jar->first];
  unused.resize(jar->second->entry_count());
  if (const auto index = jar->second->entry_at(span.range.begin); index && !unused[*index]) {
    unused[*index] = true;
    ++context_.counts.hints_sent;
  }
  return true;
}

ClassFeed::Match ClassFeed::match(const JvmReads& reads) const {
  if (!std::ranges::equal(files_, reads.jars, {}, &ClassPathFile::digest)) {
    return Match::none;
  }
  if (main_ == reads.main) {
    return Match::exact;
  }
  return main_.find('$') == std::string::npos ? Match::none : Match::by_variable;
}

void ClassFeed::learn(JvmReads reads) {
  const bool keeps = context_.mode == PrefetchMode::full;
  context_.lasting.run(
      [library = context_.library, reads = std::move(reads), main = main_, keeps,
       unused = std::exchange(unused_hints_, {})] {
        Lesson lesson = lesson_in(reads, library->analyses, unused);
        if (keeps && !lesson.run.empty()) {
          library->profiles.learn(main, lesson.run);
        }
        return lesson;
      },
      [&counts = context_.counts, main = main_, keeps](const Result<Lesson>& lesson) {
        if (lesson) {
          counts.hints_used += lesson.value().hints_used;
          counts.profiles_learned += keeps && !lesson.value().run.empty() ? 1 : 0;
        } else {
          report_warning("cannot keep the profile of {}: {}", printable(main),
                         lesson.error().what());
        }
      });
}

}  // namespace drover
