// `drover run`.
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "config/documents/document_file.hpp"
#include "config/jobs/job_file.hpp"
#include "config/stages/graph.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/builds/build_summary.hpp"
#include "tools/commands/builds/follower.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/jobs/local_job.hpp"
#include "tools/commands/operands.hpp"
#include "tools/commands/run/embedded_farm.hpp"
#include "tools/commands/run/installed_tools.hpp"
#include "tools/commands/run/stage_watch.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr Duration submission_patience = std::chrono::minutes(2);
/// Whoever interrupts a run wants it over, and won't wait for a master to restart.
constexpr std::chrono::seconds parting_patience{15};

/// Interrupts this thread's wait when the time is up, even a wait for a master that has frozen.
class Alarm {
 public:
  explicit Alarm(std::chrono::seconds time) : due_(std::chrono::steady_clock::now() + time) {
    ::alarm(static_cast<unsigned>(time.count()));
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { ::alarm(0); }

  bool has_rung() const { return std::chrono::steady_clock::now() >= due_; }

 private:
  const CatchSignals catcher_{std::vector{SIGALRM}};
  const std::chrono::steady_clock::time_point due_;
};

/// Not from OpenSSL, whose start-up would be felt in so short a command.
std::string new_idempotency_key() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

/// By its spelling alone, so that a stray file never changes what a job's name means.
bool names_a_file(const std::string& word) {
  return word.find('/') != std::string::npos || document::has_document_extension(word);
}

void check_approvals(const Arguments& arguments, const Job& job) {
  if (job.source && !job.source->file.empty()) {
    return;  // Its stages are in the commit.
  }
  const Graph graph(job);
  for (const std::string& name : arguments.all("--approve")) {
    if (graph[graph.find(name).front()].stage->approval.empty()) {
      throw UsageError("--approve: stage " + wording::quote(name) + " asks for no approval");
    }
  }
}

/// An embedded farm ends with its one build, so any other would be killed soon after its start.
void adapt_to_embedded_farm(Job job, Json& submission) {
  job.labels = submission.value("labels", job.labels);
  std::set<std::string> ignored;
  for (Work* work : job.works_and_defaults()) {
    if (!work->labels.empty()) {
      ignored.insert(
          wording::quote(std::exchange(work->labels, {})));  // Its one agent stands for them all.
    }
  }
  if (!ignored.empty()) {
    say(fmt::format("there is no master, so this runs here and ignores the labels {}",
                    fmt::join(ignored, ", ")));
  }
  job.triggers = {};
  job.notify.clear();
  if (job.source) {
    job.source->branches = job.source->tags = {};
    job.source->pull_requests = false;
    job.source->forge.reset();
    job.source->credentials.clear();  // It has no secrets, and git has the user's own.
  }
  job.retries_when_lost = 0;
  submission.erase("labels");
  submission["job"] = http::parse_json(write_definition(with_installed_tools(std::move(job))));
}

/// One build, from its submission to its end. Each step can be interrupted and taken again.
class Run {
 public:
  Run(Remote& master, std::string job, Json submission, StageWatch& stages)
      : master_(master),
        job_(std::move(job)),
        submission_(std::move(submission)),
        stages_(stages) {}

  const BuildName& submit() {
    const auto post = [&] {
      const Json build =
          master_.post(path_of("jobs", job_) + "/builds", submission_, {{"Idempotency-Key", key_}});
      has_stages_ = build.value("pipeline", false);
      if (build.value("asks_for_commit", false)) {
        say(fmt::format("its commit comes from a fork; `drover approve {} {}` lets it run", job_,
                        cell(build.at("number"))));
      }
      return name_in(build);
    };
    for (Backoff backoff(submission_patience); !build_;) {
      try {
        build_ = post();
      } catch (const Error& error) {
        if (!may_have_arrived()) {
          throw;
        }
        backoff.wait_after(error);  // Even after a 503, a stalled commit may yet go through.
      }
    }
    return *build_;
  }

  /// Returns the status to exit with.
  int see_through() {
    try {
      return follow(restart_patience);
    } catch (const Interrupted&) {
      if (!may_have_arrived()) {
        throw;
      }
      stages_.hide();
      say("cancelling the build; interrupt again to leave without waiting for it");
    }
    try {
      cancel();
      return follow(parting_patience);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::unavailable) {
        throw;
      }
      throw Error(error.kind(), fmt::format("{}. {}", error.what(), parting_advice()));
    }
  }

 private:
  bool may_have_arrived() const { return master_.requests_sent() > earlier_requests_; }

  std::string parting_advice() const {
    if (!build_) {
      return fmt::format(
          "A build of {} may still be running; once the master is back, find it with `drover "
          "builds` and end it with `drover cancel`",
          job_);
    }
    return fmt::format(
        "The build may still be running; once the master is back, end it with `drover cancel {} "
        "{}`",
        build_->job, build_->number);
  }

  int follow(Duration patience) {
    if (!follower_) {
      follower_.emplace(master_, submit());
      follower_->report_to(has_stages_ ? &stages_ : nullptr);
    }
    const Json build = follower_->follow(patience);
    stages_.hide();
    for (const std::string& part :
         {describe_failed_tests(master_, build), describe_stages(build)}) {
      std::fputs(part.empty() ? "" : ("\n" + part).c_str(), stderr);
    }
    if (build.at("result") != "success") {
      say(fmt::format("{} did not succeed: {}", build_->text(), cell(build.at("why"))));
    }
    return build.at("exit_code").get<int>();
  }

  void cancel() {
    const Alarm alarm(parting_patience);
    try {
      const std::string path = path_of(submit()) + "/cancel";
      Backoff(restart_patience).persist([&] { master_.tell("POST", path); });
    } catch (const Interrupted&) {
      if (!alarm.has_rung()) {
        throw;
      }
      throw Error(Error::Kind::unavailable,
                  fmt::format("the master has not taken the cancellation in {} s",
                              parting_patience.count()));
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::conflict) {  // It has finished by itself meanwhile.
        throw;
      }
    }
  }

  Remote& master_;
  const std::uint64_t earlier_requests_ = master_.requests_sent();
  const std::string job_;
  const Json submission_;
  const std::string key_ = new_idempotency_key();
  StageWatch& stages_;
  bool has_stages_ = false;
  std::optional<BuildName> build_;
  std::optional<Follower> follower_;
};

}  // namespace

int run_build(const Arguments& arguments) {
  const auto what = arguments.find("WHAT");
  if (what.has_value() != arguments.program.empty()) {
    throw UsageError("name one thing to run: a job file, a job, or -- and a command");
  }
  if (arguments.has("--detach") && arguments.has("--approve")) {
    throw UsageError("--approve has to wait for the question, so it can't go with --detach");
  }
  Json submission{{"parameters", parameters_in(arguments)}};
  for (const std::string key : {"labels", "ref"}) {
    if (const auto value = arguments.find("--" + key)) {
      submission[key] = *value;
    }
  }
  std::optional<LocalJob> local;
  if (!what) {
    local.emplace(arguments.program);
  } else if (names_a_file(*what)) {
    local.emplace(fs::path(*what));
  }
  if (local) {
    submission["job"] = http::parse_json(write_definition(local->job()));
  }

  const bool may_embed = local && !arguments.has("--detach") && !arguments.in_console;
  auto found = may_embed ? locate_master(arguments) : require_master(arguments);
  // A terminal that closes leaves a real master's build alone, but must not orphan an embedded one.
  const CatchSignals interrupts(found ? std::vector{SIGINT, SIGTERM}
                                      : std::vector{SIGINT, SIGTERM, SIGHUP});
  std::optional<EmbeddedFarm> embedded;
  if (!found) {
    adapt_to_embedded_farm(local->job(), submission);
    found = embedded
                .emplace(!local->job().steps.empty()
                             ? 1
                             : std::max(4U, std::thread::hardware_concurrency()))
                .whereabouts();
  }

  Remote master(*found);
  if (local) {
    local->upload_jars(master);
  }
  if (const std::string changes =
          local && what && !embedded ? changes_on_master(master, local->job()) : "";
      !changes.empty()) {
    say(changes);
  }
  if (arguments.has("--approve")) {
    check_approvals(arguments, local ? local->job() : fetch_job(master, *what));
  }
  StageWatch stages(master, embedded.has_value(), arguments.all("--approve"));
  Run run(master, local ? local->job().name : *what, std::move(submission), stages);
  if (!arguments.has("--detach")) {
    return run.see_through();
  }
  const BuildName& build = run.submit();
  print(fmt::format("{} {}\n", build.job, build.number));
  return 0;
}

}  // namespace drover::cli
