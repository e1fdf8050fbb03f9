// The watcher actor of one repository. It looks when its time comes, when a webhook prompts it and
// when the store has news, and gives what it finds to the scheduler. One look runs at a time, on a
// thread that no other repository waits for. All that matters is in git and in the store.
#include <fmt/format.h>

#include "actors/master/master_actors.hpp"
#include "actors/master/triggers/survey.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/meters.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// A forge may send its webhook before all its servers have the ref.
constexpr Duration second_look_delay = 3s;
constexpr Duration shortest_retry_delay = 2s;
/// A request stays here after its caller has given up. It is above the threads that serve HTTP.
constexpr std::size_t request_limit = 256;
constexpr Duration backlog_delay = 5s;
constexpr Duration idle_interval = 1h;

constexpr auto looking = "looking";

std::string describe(const QueuedBuilds& queued) {
  const auto& numbers = queued.numbers;
  return numbers.size() == 1
             ? fmt::format("it queued build {}", numbers.front())
             : fmt::format("it queued the builds {} to {}", numbers.front(), numbers.back());
}

class RepositoryWatcher : public Actor<WatcherActor> {
 public:
  static constexpr auto kind = "watcher";

  RepositoryWatcher(Self self, Core core, const std::string& repository, Duration delay)
      : Actor(self),
        core_(std::move(core)),
        survey_(std::make_shared<RepositorySurvey>(*core_.context, repository)) {
    look_after(delay);
  }

  ~RepositoryWatcher() override { survey_->stop(); }

  Behavior behavior() override {
    return handlers([this](const StoreNews&) { look(); },
                    [this](const Webhook& webhook) { take(webhook); },
                    [this](const Prepare& request) { return prepare(request); },
                    [this](const GetWatch& request) { return views_[request.job]; });
  }

 private:
  void take(const Webhook& webhook) {
    WatchView& view = views_[webhook.job];
    view.webhook_at = wall_clock();
    view.webhook_outcome = webhook.refusal.empty() ? looking : "refused: " + webhook.refusal;
    if (webhook.refusal.empty()) {
      prompts_.insert(webhook.job);
      look();
    }
  }

  caf::typed_response_promise<Result<Prepared>> prepare(const Prepare& request) {
    auto answer = promise<Result<Prepared>>();
    if (worker_.backlog() >= request_limit) {
      answer.deliver(Result<Prepared>(
          Error(Error::Kind::unavailable, "too many requests wait for the repository; try again")));
      return answer;
    }
    worker_.run(
        [survey = survey_, request] { return survey->prepare(request.job, request.ref); },
        [answer](Result<Prepared> prepared) mutable { answer.deliver(std::move(prepared)); });
    return answer;
  }

  void look() {
    is_wanted_ = unfinished_ > 0;
    if (is_wanted_) {
      return;
    }
    alarm_.renew();
    unfinished_ = 1;
    const bool is_second = !answering_.empty();
    answering_ = std::exchange(prompts_, {});
    worker_.run(
        [survey = survey_, is_prompted = is_second || !answering_.empty()] {
          return survey->look(is_prompted);
        },
        [this](Result<SurveyReport> report) { take(report.value()); });
  }

  void take(SurveyReport& report) {
    ++looks_;
    url_ = report.url;
    team_ = report.team;
    next_delay_ = report.poll.value_or(idle_interval);
    std::map<std::string, WatchView> earlier = std::exchange(views_, {});
    for (JobReport& own : report.jobs) {
      WatchView& view = views_[own.job] = earlier[own.job];
      view.seen_at = report.has_seen ? wall_clock() : view.seen_at;
      view.note = own.note.empty() ? view.note : own.note;
      view.trouble = own.trouble;
      next_delay_ = own.has_more ? std::min(next_delay_, backlog_delay) : next_delay_;
      const std::string otherwise = !own.trouble.empty() ? own.trouble
                                    : !own.note.empty()  ? own.note
                                                         : "there was nothing new";
      if (own.findings) {
        commit(std::move(*own.findings), otherwise);
      } else {
        answer_webhook(own.job, otherwise);
      }
    }
    count_off();
  }

  void commit(Findings findings, const std::string& otherwise) {
    ++unfinished_;
    const std::string job = findings.job;
    ask(core_.scheduler, std::move(findings),
        [this, job, otherwise](const Result<QueuedBuilds>& queued) {
          if (!queued) {
            views_[job].trouble = queued.error().what();
          }
          answer_webhook(job, !queued                          ? queued.error().what()
                              : queued.value().numbers.empty() ? otherwise
                                                               : describe(queued.value()));
          count_off();
        });
  }

  /// Unless a later one has come meanwhile.
  void answer_webhook(const std::string& job, const std::string& outcome) {
    std::string& shown = views_[job].webhook_outcome;
    if (answering_.contains(job) && !prompts_.contains(job) && shown == looking) {
      shown = outcome;
    }
  }

  void count_off() {
    if (--unfinished_ > 0) {
      return;
    }
    const auto troubled =
        std::ranges::find_if(views_, [](const auto& view) { return !view.second.trouble.empty(); });
    const std::string trouble = troubled == views_.end() ? "" : troubled->second.trouble;
    if (std::exchange(trouble_, trouble) != trouble && !trouble.empty()) {
      report_warning("the repository {} can't be followed: {}", url_, trouble);
    }
    meters().looks.add(trouble.empty() ? "ok" : "failed");
    retry_delay_ = trouble.empty()
                       ? Duration()
                       : std::clamp(2 * retry_delay_, shortest_retry_delay, idle_interval);
    if (is_wanted_) {
      return look();
    }
    look_after(std::min({next_delay_, trouble.empty() ? next_delay_ : retry_delay_,
                         answering_.empty() ? next_delay_ : second_look_delay}));
  }

  void look_after(Duration delay) {
    after(delay, alarm_.guard([this] { look(); }));
  }

  std::string doing() const override {
    return worker_.backlog() > 0 ? "asking git"
           : unfinished_ > 0     ? "waiting for a commit"
           : trouble_.empty()    ? "idle"
                                 : "waiting to try again";
  }

  nlohmann::json state() const override {
    return {{"url", url_},
            {"team", team_},
            {"jobs", views_.size()},
            {"looks", looks_},
            {"trouble", trouble_}};
  }

  Core core_;
  std::shared_ptr<RepositorySurvey> survey_;
  Worker worker_{node().outside, turn()};
  Lifetime alarm_;
  std::map<std::string, WatchView> views_;
  std::set<std::string> prompts_;    ///< The jobs whose webhooks wait for the next look.
  std::set<std::string> answering_;  ///< Those whose webhooks the latest look was for.
  std::size_t unfinished_ = 0;       ///< A look, and the commits of its findings.
  bool is_wanted_ = false;           ///< Another look, as soon as that has ended.
  Duration next_delay_{};
  Duration retry_delay_{};
  std::uint64_t looks_ = 0;
  std::string url_;
  std::string team_;
  std::string trouble_;
};

}  // namespace

WatcherActor spawn_watcher(const Place& place, const Core& core, const std::string& repository,
                           Duration delay) {
  return spawn<RepositoryWatcher>(place, repository, core, repository, delay);
}

}  // namespace drover
