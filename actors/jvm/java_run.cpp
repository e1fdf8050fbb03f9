#include "actors/jvm/java_run.hpp"

#include "actors/jvm/launcher_protocol.hpp"
#include "actors/jvm/layout.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {

/// A JVM has one for each jar at most, as it reads a jar on one thread at a time.
constexpr std::size_t need_limit = 10'000;

JavaRun::Opened JavaRun::Opened::at(LaunchSite site) {
  const fs::path folder = site.folder;
  const auto file = File::open_if_exists(folder / layout::launch, O_RDONLY | O_NONBLOCK);
  return {std::move(site),
          file ? std::optional(parse_java_launch(file->read_at(0, file->size()))) : std::nullopt,
          open_named_pipe(folder / layout::wakes, O_RDWR),
          open_named_pipe(folder / layout::requests, O_RDWR)};
}

JavaRun::JavaRun(Opened opened, JavaStep step, Outlets outlets)
    : site_(std::move(opened.site)),
      step_(std::move(step)),
      outlets_(std::move(outlets)),
      launch_(std::move(opened.launch)),
      wakes_(std::move(opened.wakes)) {
  for (const ClassPathFile& file : step_.class_path.files) {
    digests_.insert(file.digest);
  }
  requests_ = outlets_.watcher.watch(
      std::move(opened.requests),
      on_turn(outlets_.turn,
              life_.guard([this](const std::string& bytes) { take_requests(bytes); })));
  if (launch_) {
    poke(wakes_);  // An earlier cache may have taken a request with it.
  }
}

void JavaRun::take_requests(std::string_view records) {
  for (const auto& [digest, range] : parse_requests(records, step_.class_path.files)) {
    const BlobCache::Entry& jar = outlets_.blobs.at(digest);
    if (!range) {
      round_trips_ += wanted_whole_.contains(digest) || jar.is_complete() ? 0 : 1;
      want_whole(digest);
    } else if (jar.present.covers(*range)) {
      poke(wakes_);
    } else if (needs_.size() < need_limit && needs_.emplace(digest, *range).second) {
      ++waits_;
      outlets_.send(WantBytes{digest, *range});
    }
  }
}

void JavaRun::await_launch(Answer answer) {
  answers_.push_back(std::move(answer));
  advance();
}

void JavaRun::advance(bool was_requested) {
  const auto is_met = [&](const Need& need) {
    return outlets_.blobs.at(need.first).present.covers(need.second);
  };
  if (std::erase_if(needs_, is_met) > 0) {
    round_trips_ += was_requested ? 1 : 0;
    poke(wakes_);
  }
  if (const auto error = failure()) {
    fail(*error);
  } else if (launch_) {
    answer(*launch_);
  } else if (!answers_.empty() && !is_launching_ && is_ready()) {
    launch();
  }
}

void JavaRun::launch() {
  is_launching_ = true;
  outlets_.disk.run(
      [site = site_, step = step_, jars = jars_of(step_.class_path, outlets_.blobs),
       aids = outlets_.aids] {
        JavaLaunch launch = make_launch(site, step, jars, aids());
        replace_file(site.folder / layout::launch, write_java_launch(launch), 0600);
        return launch;
      },
      life_.guard([this](const Result<JavaLaunch>& launch) {
        is_launching_ = false;
        if (launch) {
          launch_ = launch.value();
        }
        answer(launch);
      }));
}

void JavaRun::ask_again() {
  for (const auto& [digest, range] : needs_) {
    outlets_.send(WantBytes{digest, range});
  }
  for (const Digest& digest : std::exchange(wanted_whole_, {})) {
    want_whole(digest);
  }
}

Traffic JavaRun::take_traffic() {
  Traffic traffic{.round_trips = round_trips_};
  for (const Digest& digest : digests_) {
    traffic.bytes += outlets_.blobs.take_bytes(digest);
  }
  return traffic;
}

void JavaRun::report_reads(std::function<void()> then) {
  JvmReads reads{.main = step_.main};
  for (const ClassPathFile& file : step_.class_path.files) {
    reads.jars.push_back(file.digest);
  }
  outlets_.disk.run(
      [reads, path = site_.folder / layout::trace]() mutable {
        const File trace(path, O_RDONLY | O_NONBLOCK);
        reads.entries = parse_trace(
            trace.read_at(0, std::min(trace.size(), JvmReads::limit * layout::Record::size)));
        fs::remove(path);
        return reads;
      },
      [send = outlets_.send, then = std::move(then)](Result<JvmReads> traced) {
        if (traced) {
          send(std::move(traced.value()));
        }
        then();
      });
}

bool JavaRun::is_ready() {
  const bool streams = step_.stream && can_stream(site_);
  bool ready = true;
  for (const ClassPathFile& file : step_.class_path.files) {
    const BlobCache::Entry& jar = outlets_.blobs.at(file.digest);
    if (jar.is_complete() || file.is_folder) {
      ready = ready && jar.is_verified();
    } else if (streams) {
      ready = ready && jar.has_outline();
    } else {
      ready = false;
      round_trips_ = 1;  // All are asked for at once.
      want_whole(file.digest);
    }
  }
  return ready;
}

void JavaRun::want_whole(const Digest& digest) {
  if (!outlets_.blobs.at(digest).is_verified() && wanted_whole_.insert(digest).second) {
    outlets_.send(WantBlob{digest});
  }
}

std::optional<Error> JavaRun::failure() const {
  for (const ClassPathFile& file : step_.class_path.files) {
    if (const std::string& why = outlets_.blobs.at(file.digest).failure; !why.empty()) {
      return Error(Error::Kind::unavailable, "cannot fetch /" + printable(file.path) + ": " + why);
    }
  }
  return std::nullopt;
}

void JavaRun::fail(const Error& error) {
  if (!std::exchange(failed_, true)) {
    needs_.clear();
    // Even on a full disk the file's name may fit, and that is enough to end the waiting.
    outlets_.disk.run([path = site_.folder / layout::failure,
                       error] { File(path, O_WRONLY | O_CREAT).write(error.what()); },
                      life_.guard([this](const Result<Done>&) { poke(wakes_); }));
  }
  answer(error);
}

void JavaRun::answer(const Result<JavaLaunch>& result) {
  for (const Answer& waiting : std::exchange(answers_, {})) {
    waiting(result);
  }
}

}  // namespace drover
