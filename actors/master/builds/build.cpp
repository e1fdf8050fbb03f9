// The build actor owns a build's course through its graph, and supervises its attempts.
//
// Whatever happens goes into the Course at once, and what that changes is committed in order. The
// effects wait for the commit: an attempt is queued, sent or let go only once the store has that.
// So a restarted actor needs nothing but the stored record. A reservation stands for the commit of
// a start.
#include <fmt/format.h>

#include "actors/master/graph/course.hpp"
#include "actors/master/graph/orders.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/meters.hpp"

namespace drover {

namespace {

using namespace std::chrono_literals;

constexpr Duration longest_await = 5s;

class Build : public StoreClient<BuildActor> {
 public:
  static constexpr auto kind = "build";

  Build(Self self, Core core, BuildKey build, bool is_restart)
      : StoreClient(self),
        core_(std::move(core)),
        id_(build.id),
        name_(std::move(build.name)),
        is_restart_(is_restart) {
    if (is_restart_) {  // The last actor's changes may still be on their way.
      insist(core_.store, store::Nothing{}, [this](Done) { load(); });
    } else {
      load();
    }
  }

  ~Build() override { answer_followers(); }

  Behavior behavior() override {
    return handlers(
        taking<Placement>([this](const Placement& placement) { start(placement); }),
        taking<CancelBuild>([this](const CancelBuild& news) { course_->cancel(news.by); }),
        taking<AnswerStages>([this](const AnswerStages& news) { course_->answer(news.approvals); }),
        taking<Abandon>([this](const Abandon& news) {
          if (is_in(BuildState::queued, news.attempt)) {
            course_->end(news.attempt, {.outcome = Outcome::lost(news.why)});
          }
        }),
        taking<Conclude>([this](const Conclude& news) {
          if (close(news.attempt)) {
            course_->end(news.attempt, news.ending);
            if (core_.context->is_disk_slow()) {
              course_->hand_over(news.attempt);
            }
          }
        }),
        taking<Unsent>([this](Unsent news) {
          if (close(news.attempt)) {
            course_->requeue(news.attempt);
          }
        }),
        [this](const AttemptStatus& status) { note(status); },
        [this](AwaitAttempt request) { return follow(request.position); });
  }

 private:
  struct Child {
    Placement placement;
    Graph::Index index = 0;
    AttemptActor actor;
    Amend told;
    std::size_t steps_done = 0;
    bool is_first = false;  ///< No actor has had the assignment yet.
    bool is_closing = false;
  };

  const BuildRecord& record() const { return course_->build(); }

  /// Until the record is here, messages wait, in order.
  template <class Message>
  std::function<void(const Message&)> taking(std::function<void(const Message&)> apply) {
    return [this, apply](const Message& message) {
      if (!course_) {
        postponed_.emplace_back([apply, message] { apply(message); });
      } else if (!record().outcome) {
        apply(message);
        advance();
      }
    };
  }

  void load() {
    using Loaded = std::pair<std::shared_ptr<const Graph>, std::optional<BuildRecord>>;
    offload(
        node().io,
        [context = core_.context, id = id_, is_restart = is_restart_] {
          auto build = context->database.read(store::FindBuild{id});
          return Loaded(
              build && (!build->outcome || is_restart) ? context->graph_of(*build) : nullptr,
              build);
        },
        [this](Result<Loaded> loaded) {
          auto& [graph, build] = loaded.value();
          if (graph && !build->outcome) {
            course_.emplace(graph, std::move(*build), core_.context->settings.log_policy);
            take_up();
          } else if (graph) {
            repeat_last_words(graph, *build);
          } else {
            leave({});
          }
        });
  }

  void take_up() {
    commits_ = record().commits;
    for (const AttemptRecord& attempt : record().attempts) {
      if (attempt.state == BuildState::running) {
        adopt(attempt, false);
      } else if (attempt.outcome) {
        show(attempt);
      }
    }
    if (is_restart_) {
      let_all_go(record());
      enqueue(record().attempts);
    }
    watch_clock();
    course_->advance();
    for (const auto& task : std::exchange(postponed_, {})) {
      if (!record().outcome) {
        task();
        course_->advance();
      }
    }
    advance();
  }

  /// The last actor committed the build's end, and may have crashed before it told anyone.
  void repeat_last_words(const std::shared_ptr<const Graph>& graph, const BuildRecord& build) {
    insist(core_.store, store::SaveBuild{{.id = id_, .name = name_}},
           [this, graph, build](const Saved& saved) {
             let_all_go(build);
             free_workspace(*graph, build);
             leave(saved.follow_ups);
           });
  }

  bool is_in(BuildState state, AttemptId id) const {
    const AttemptRecord* attempt = course_->find(id);
    return attempt != nullptr && attempt->state == state;
  }

  void start(const Placement& placement) {
    if (is_in(BuildState::queued, placement.id) && !children_.contains(placement.id)) {
      course_->start(placement);
      if (placement.is_reserved) {
        advance();  // The store gets it first, so a restarted actor finds the attempt running.
        adopt(*course_->find(placement.id), true);
        answer_followers();
        ++meters().reserved_starts;
      }
    } else if (is_in(BuildState::finished, placement.id)) {
      send(core_.scheduler, ExecutorFreed{placement.id, false});
    }
  }

  /// False if the attempt has said its last already.
  bool close(AttemptId id) {
    const auto child = children_.find(id);
    return child != children_.end() && !std::exchange(child->second.is_closing, true);
  }

  void note(const AttemptStatus& status) {
    if (const auto child = children_.find(status.attempt); child != children_.end()) {
      child->second.steps_done = status.steps_done;
      if (record().has_stages && !status.commits.empty() && !record().outcome) {
        course_->agree_on(status.commits);
        advance();
      }
    }
  }

  void advance() {
    course_->advance();
    if (auto change = course_->take_change()) {
      insist(core_.store, store::SaveBuild{*change, core_.context->settings.log_policy},
             [this, commits = change->commits, outcome = change->outcome](const Saved& saved) {
               commits_ = commits;
               if (saved.was_finished) {
                 return leave(saved.follow_ups);  // It was cancelled before it began.
               }
               take_effect(saved.attempts);
               if (outcome) {
                 meters().results.add(name_of(outcome->result));
                 free_workspace(course_->standings().graph(), record());
                 leave(saved.follow_ups);
               }
             });
    } else {
      amend_children();
    }
  }

  void take_effect(const std::vector<AttemptRecord>& stored) {
    for (const AttemptRecord& attempt : stored) {
      course_->note_id(attempt);
      if (attempt.state == BuildState::running) {
        if (!children_.contains(attempt.id)) {
          adopt(attempt, true);
        }
        continue;
      }
      if (const auto child = children_.extract(attempt.id)) {
        stop(child.mapped().actor);
        let_go(child.mapped().placement, !attempt.agent.empty());
      } else if (attempt.outcome) {
        send(core_.scheduler, ExecutorFreed{attempt.id, !attempt.agent.empty()});
      }
      if (attempt.outcome && record().has_stages) {
        meters().stage_results.add(name_of(attempt.outcome->result));
      }
      show(attempt);
    }
    enqueue(stored);
    amend_children();
    watch_clock();
    answer_followers();
  }

  void enqueue(const std::vector<AttemptRecord>& attempts) {
    std::vector<QueuedAttempt> entries;
    for (const AttemptRecord& attempt : attempts) {
      if (attempt.state == BuildState::queued && is_in(BuildState::queued, attempt.id)) {
        entries.push_back(queue_entry_for(course_->standings(), attempt));
        if (attempt.heir_of) {
          entries.back().reservation =
              Placement::after(record(), *course_->find(*attempt.heir_of), attempt.id);
        }
      }
    }
    if (!entries.empty()) {
      ticket_ = ticket_ ? ticket_ : ticket_for(course_->standings().graph(), record());
      send(core_.scheduler, Enqueue{*ticket_, std::move(entries)});
    }
  }

  void adopt(const AttemptRecord& attempt, bool is_first) {
    children_[attempt.id] = {.placement = Placement::of(record(), attempt),
                             .index = course_->standings().graph().find(attempt.stage).front(),
                             .is_first = is_first};
    show(attempt);
    supervise([this, id = attempt.id, own = std::make_shared<AttemptActor>()] {
      const auto child = children_.find(id);
      if (child == children_.end() || child->second.is_closing || child->second.actor != *own) {
        return AttemptActor();
      }
      AttemptOrder order =
          order_for(course_->standings(), *course_->find(id), core_.context->settings.lease());
      order.assignment.commits = commits_;
      child->second.told = {order.cancelled_by, commits_};
      return *own = child->second.actor = spawn_attempt(
                 below(), core_, handle(), order, std::exchange(child->second.is_first, false));
    });
  }

  void amend_children() {
    for (auto& [id, child] : children_) {
      const std::string by = course_->standings().stopper(child.index);
      if ((child.told.cancelled_by.empty() && !by.empty()) ||
          child.told.commits.size() != commits_.size()) {
        send(child.actor, child.told = {by, commits_});
      }
    }
  }

  /// A disposable agent stays for as long as it has the build's workspace.
  void let_go(const Placement& placement, bool has_run) {
    send(core_.membership, LeaveAgent{placement, has_run && placement.workspace_slot == 0});
    send(core_.scheduler, ExecutorFreed{placement.id, has_run});
  }

  void let_all_go(const BuildRecord& build) {
    for (const AttemptRecord& attempt : build.attempts) {
      if (attempt.outcome && !attempt.reused_from) {
        let_go(Placement::of(build, attempt), !attempt.agent.empty());
      }
    }
  }

  void free_workspace(const Graph& graph, const BuildRecord& build) {
    const auto shared = std::ranges::find_if(build.attempts, [](const AttemptRecord& attempt) {
      return attempt.workspace_slot != 0 && !attempt.reused_from;
    });
    if (shared != build.attempts.end()) {
      send(core_.membership, LeaveAgent{Placement::of(build, *shared), true,
                                        FreeWorkspace{build.name, shared->workspace_slot,
                                                      workspace_name_of(graph, build)}});
    }
  }

  /// In one turn with the actor's end, so that no restart can come between.
  void leave(const std::vector<Enqueue>& follow_ups) {
    send(core_.scheduler, BuildEnded{id_});
    for (const Enqueue& build : follow_ups) {
      send(core_.scheduler, build);
    }
    quit();
  }

  void watch_clock() {
    const auto& timeout = course_->standings().graph().job().timeout;
    if (timeout && record().has_stages && record().started_at && !std::exchange(has_alarm_, true)) {
      after(std::clamp(*record().started_at + *timeout - wall_clock(), Duration(), *timeout),
            [this] {
              course_->time_out();
              advance();
            });
    }
  }

  /// Notes whether followers will find the attempt's log.
  void show(const AttemptRecord& attempt) {
    if (attempt.position && attempt.state == BuildState::queued) {
      shown_.erase(*attempt.position);
    } else if (attempt.position && !attempt.reused_from) {
      shown_.insert(*attempt.position);
    }
  }

  caf::typed_response_promise<Done> follow(std::uint32_t position) {
    const bool is_shown = shown_.contains(position);
    if (is_shown || followers_.empty()) {
      // The short pause keeps a follower from spinning while an attempt restarts.
      after(is_shown ? 2ms : longest_await, [this] { answer_followers(); });
    }
    return followers_.emplace_back(promise<Done>());
  }

  void answer_followers() {
    for (auto& follower : std::exchange(followers_, {})) {
      follower.deliver(Done{});
    }
  }

  std::string doing() const override {
    if (!course_) {
      return "reading its record";
    }
    if (record().outcome) {
      return "committing its result";
    }
    return children_.empty()       ? "waiting"
           : children_.size() == 1 ? "running on " + children_.begin()->second.placement.agent
                                   : fmt::format("running {} stages", children_.size());
  }

  nlohmann::json state() const override {
    const Child* only = children_.size() == 1 ? &children_.begin()->second : nullptr;
    return {{"job", name_.job},
            {"number", name_.number},
            {"agent", only != nullptr ? only->placement.agent : ""},
            {"steps_done", only != nullptr ? only->steps_done : 0},
            {"running_attempts", children_.size()},
            {"open_stages", course_ ? course_->standings().open().size() : 0},
            {"cancelled_by", course_ ? record().cancelled_by : ""}};
  }

  Core core_;
  BuildId id_;
  BuildName name_;
  bool is_restart_;
  std::optional<Course> course_;
  std::vector<std::function<void()>> postponed_;
  std::optional<BuildTicket> ticket_;
  Variables commits_;  ///< As committed.
  std::map<AttemptId, Child> children_;
  bool has_alarm_ = false;
  std::set<std::uint32_t> shown_;
  std::vector<caf::typed_response_promise<Done>> followers_;
};

}  // namespace

BuildActor spawn_build(const Place& place, const Core& core, const BuildKey& build,
                       bool is_restart) {
  return spawn<Build>(place, build.name.text(), core, build, is_restart);
}

}  // namespace drover
