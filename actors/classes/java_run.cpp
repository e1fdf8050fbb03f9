#include "actors/classes/java_run.hpp"

#include "actors/classes/launcher_protocol.hpp"
#include "actors/classes/layout.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

/// A JVM has one for each jar at most, as it reads a jar on one thread at a time.
constexpr std::size_t need_limit = 10'000;

}  // namespace

JavaRun::JavaRun(LaunchSite site, JavaStep step, JarCache& jars, Send send,
                 std::function<LaunchAids()> aids)
    : site_(std::move(site)),
      step_(std::move(step)),
      jars_(jars),
      send_(std::move(send)),
      aids_(std::move(aids)) {
  if (const auto text = read_file_if_exists(site_.folder / layout::launch)) {
    launch_ = parse_java_launch(*text);
  }
}

void JavaRun::listen(Watcher& watcher, Watcher::Reader requested) {
  wakes_ = open_named_pipe(site_.folder / layout::wakes, O_RDWR);
  requests_ =
      watcher.watch(open_named_pipe(site_.folder / layout::requests, O_RDWR), std::move(requested));
  if (launch_) {
    poke(wakes_);  // An earlier cache may have taken a request with it.
  }
}

void JavaRun::take_requests(std::string_view records) {
  for (const auto& [digest, range] : parse_requests(records, step_.class_path.files)) {
    const CachedJar& jar = jars_.at(digest).file;
    if (!range) {
      round_trips_ += wanted_whole_.contains(digest) || jar.is_complete() ? 0 : 1;
      want_whole(digest);
    } else if (jar.present().covers(*range)) {
      poke(wakes_);
    } else if (needs_.size() < need_limit && needs_.emplace(digest, *range).second) {
      ++waits_;
      send_(WantBytes{digest, *range});
    }
  }
}

void JavaRun::await_launch(Answer answer) {
  answers_.push_back(std::move(answer));
  advance();
}

void JavaRun::advance(bool was_requested) {
  const auto is_met = [&](const Need& need) {
    return jars_.at(need.first).file.present().covers(need.second);
  };
  if (std::erase_if(needs_, is_met) > 0) {
    round_trips_ += was_requested ? 1 : 0;
    poke(wakes_);
  }
  if (const auto error = failure()) {
    if (!std::exchange(failed_, true)) {
      // Even on a full disk the file's name may fit, and that is enough to end the waiting.
      attempt(
          [&] { File(site_.folder / layout::failure, O_WRONLY | O_CREAT).write(error->what()); });
      needs_.clear();
      poke(wakes_);
    }
    return answer(*error);
  }
  if (!answers_.empty() && (launch_ || is_ready())) {
    answer(attempt([&] {
      if (!launch_) {
        std::vector<CachedJar*> jars;
        for (const ClassPathFile& file : step_.class_path.files) {
          jars.push_back(&jars_.at(file.digest).file);
        }
        const JavaLaunch launch = make_launch(site_, step_, jars, aids_());
        replace_file(site_.folder / layout::launch, write_java_launch(launch), 0600);
        launch_ = launch;
      }
      return *launch_;
    }));
  }
}

void JavaRun::ask_again() {
  for (const auto& [digest, range] : needs_) {
    send_(WantBytes{digest, range});
  }
  for (const Digest& digest : std::exchange(wanted_whole_, {})) {
    want_whole(digest);
  }
}

ClassTraffic JavaRun::take_traffic() {
  ClassTraffic traffic{.round_trips = round_trips_};
  for (const ClassPathFile& file : step_.class_path.files) {
    traffic.bytes += std::exchange(jars_.at(file.digest).unreported_bytes, 0);
  }
  return traffic;
}

void JavaRun::report_reads() {
  const auto trace = File::open_if_exists(site_.folder / layout::trace);
  if (!trace) {
    return;
  }
  JvmReads reads{.main = step_.main};
  for (const ClassPathFile& file : step_.class_path.files) {
    reads.jars.push_back(file.digest);
  }
  reads.entries = parse_trace(trace->read_at(0, JvmReads::limit * layout::Record::size));
  fs::remove(trace->path());
  send_(std::move(reads));
}

bool JavaRun::is_ready() {
  const bool streams = step_.stream && can_stream(site_);
  bool ready = true;
  for (const ClassPathFile& file : step_.class_path.files) {
    const JarCache::Jar& jar = jars_.at(file.digest);
    if (jar.file.is_complete() || file.is_folder) {
      ready = ready && jar.file.is_verified();
    } else if (streams) {
      ready = ready && jar.can_be_opened();
    } else {
      ready = false;
      round_trips_ = 1;  // All are asked for at once.
      want_whole(file.digest);
    }
  }
  return ready;
}

void JavaRun::want_whole(const Digest& digest) {
  if (!jars_.at(digest).file.is_verified() && wanted_whole_.insert(digest).second) {
    send_(WantJar{digest});
  }
}

std::optional<Error> JavaRun::failure() {
  for (const ClassPathFile& file : step_.class_path.files) {
    if (const std::string& why = jars_.at(file.digest).failure; !why.empty()) {
      return Error(Error::Kind::unavailable, "cannot fetch /" + printable(file.path) + ": " + why);
    }
  }
  return std::nullopt;
}

void JavaRun::answer(const Result<JavaLaunch>& result) {
  for (const Answer& waiting : std::exchange(answers_, {})) {
    waiting(result);
  }
}

}  // namespace drover
