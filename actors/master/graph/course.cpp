#include "actors/master/graph/course.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/master/graph/orders.hpp"
#include "actors/master/graph/stage_views.hpp"
#include "config/rules.hpp"

namespace drover {

namespace {

/// Throws Error if the stage can't run for this build's commit.
void check_revision(const BuildRecord& build, const Stage& stage) {
  const Revision* revision = build.revision.get();
  if (revision != nullptr && !revision->fault.empty()) {
    throw Error(Error::Kind::invalid, revision->fault);
  }
  if (revision != nullptr && !revision->is_trusted && !stage.secrets.empty()) {
    throw Error(Error::Kind::forbidden,
                fmt::format(R"(it lists the secret {}, and {}; skip it there with "when")",
                            stage.secrets.front(),
                            revision->pull_request
                                ? "a pull request gets none"
                                : revision->ref + R"( is not among the job's "trusted" refs)"));
  }
}

}  // namespace

void follow_clock(BuildRecord& build, Duration took) {
  if (const Duration leap = wall_clock() - took - build.started_at.value();
      std::chrono::abs(leap) > std::chrono::seconds(1)) {
    *build.started_at += leap;
    build.queued_at += leap;
  }
}

Course::Course(std::shared_ptr<const Graph> graph, BuildRecord build, LogPolicy default_policy)
    : graph_(std::move(graph)), build_(std::move(build)), default_policy_(default_policy) {
  for (const AttemptRecord* attempt : build_.logged_attempts()) {
    last_position_ = *attempt->position;
  }
}

const AttemptRecord* Course::find(AttemptId id) const {
  const auto found = std::ranges::find(build_.attempts, id, &AttemptRecord::id);
  return found == build_.attempts.end() ? nullptr : &*found;
}

AttemptRecord& Course::change(AttemptId id) {
  const auto index = static_cast<std::size_t>(find(id) - build_.attempts.data());
  changed_attempts_.insert(index);
  return build_.attempts.at(index);
}

void Course::start(const Placement& placement) {
  AttemptRecord& attempt = change(placement.id);
  attempt.state = BuildState::running;
  attempt.agent = placement.agent;
  attempt.agent_key = placement.fingerprint;
  attempt.ledger = placement.ledger;
  attempt.workspace_slot = placement.workspace_slot;
  attempt.started_at = wall_clock();
  if (!attempt.position) {  // Followers may have seen its place in the log, so it keeps that.
    attempt.position = ++last_position_;
  }
  if (std::exchange(build_.state, BuildState::running) == BuildState::queued) {
    build_.started_at = attempt.started_at;
    began_ = std::chrono::steady_clock::now();
  }
}

void Course::requeue(AttemptId id) {
  AttemptRecord& attempt = change(id);
  attempt.state = BuildState::queued;
  attempt.agent.clear();
  attempt.ledger.clear();
  attempt.workspace_slot = 0;
  attempt.started_at.reset();
  if (!build_.has_stages && attempt.number == 1) {
    build_.state = BuildState::queued;
    build_.started_at.reset();
  }
}

void Course::end(AttemptId id, Ending ending) {
  AttemptRecord& attempt = change(id);
  std::uint64_t cases = ending.tests.total();
  for (Graph::Index index = 0; ending.tests.total() > 0 && index < graph_->nodes().size();
       ++index) {
    const AttemptRecord* last = standings_.last_attempt(index);
    cases += last != nullptr ? last->tests.total() : 0;
  }
  if (cases > test_case_limit) {
    ending.tests = {};
    if (has_passed(ending.outcome.result)) {
      ending.outcome = Outcome::unstable(fmt::format(
          "its tests are left out, as a build may have {} cases at most", test_case_limit));
    }
  }
  agree_on(ending.commits);
  static_cast<Yield&>(attempt) = ending;
  finish(static_cast<std::size_t>(&attempt - build_.attempts.data()), std::move(ending.outcome));
}

void Course::finish(std::size_t index, Outcome outcome) {
  changed_attempts_.insert(index);
  // A stage that may fail stays cancelled, or the build's timeout would be forgiven as its own.
  const Graph::Node& node = (*graph_)[graph_->find(build_.attempts[index].stage).front()];
  if (build_.has_timed_out && outcome.result == BuildResult::cancelled &&
      !node.stage->allow_failure) {
    outcome = Outcome::timeout(outcome.why);
  }
  build_.attempts[index].finish(build_.name, std::move(outcome));
}

void Course::cancel(const std::string& by) {
  build_.cancelled_by = build_.cancelled_by.empty() ? by : build_.cancelled_by;
}

void Course::time_out() {
  if (build_.cancelled_by.empty() && !build_.outcome) {
    build_.has_timed_out = has_changed_ = true;
  }
}

void Course::answer(const std::vector<Approval>& approvals) {
  build_.approvals.insert(build_.approvals.end(), approvals.begin(), approvals.end());
}

void Course::agree_on(const Variables& commits) {
  for (const auto& entry : commits) {
    if (build_.commits.insert(entry).second) {
      has_changed_ = true;
    }
  }
}

void Course::queue_what_is_due() {
  for (bool has_ended_any = true; std::exchange(has_ended_any, false);) {
    standings_.update();
    for (const Graph::Index index : standings_.open()) {
      const Standing& standing = standings_[index];
      if (standing.kind == Standing::Kind::due) {
        add_attempt(index);
        has_ended_any = has_ended_any || build_.attempts.back().outcome;
      } else if (standing.kind == Standing::Kind::under_way &&
                 standings_.last_attempt(index)->state == BuildState::queued) {
        if (const std::string by = standings_.stopper(index); !by.empty()) {
          finish(standing.attempts.back(), stopped_by(by));
          has_ended_any = true;
        }
      }
    }
  }
  standings_.update();
}

void Course::add_attempt(Graph::Index index) {
  const Graph::Node& node = (*graph_)[index];
  const AttemptRecord* last = standings_.last_attempt(index);
  AttemptRecord attempt{.stage = node.name,
                        .number = last != nullptr ? last->number + 1 : 1,
                        .shares_workspace = node.shares_workspace,
                        .needs = needs_of(*graph_, build_, index)};
  attempt.log.policy = node.stage->log_policy.value_or(default_policy_);
  // Position 0 is for a log that is there from the start, and a fork's waits for an approval.
  if (!build_.has_stages && last == nullptr && !build_.is_from_fork()) {
    attempt.position = 0;
  }
  const auto prepared = result_of([&] {
    check_revision(build_, *node.stage);
    attempt.labels = labels_of(*graph_, build_, index);
    attempt.lock = lock_of(*graph_, build_, index);
    if (build_.has_stages) {
      const Variables variables = standings_.variables_of(index);
      check_variables("its parameters and the outputs that it sees", variables);
      if (node.stage->own_keys.contains("env")) {
        check_variables("env", graph_->work_of(index, variables).environment);
      }
    }
  });
  changed_attempts_.insert(build_.attempts.size());
  build_.attempts.push_back(std::move(attempt));
  if (!prepared) {
    finish(build_.attempts.size() - 1, Outcome::fault(prepared.error().what()));
  } else if (handed_over_) {
    choose_heir(build_.attempts.back());
  }
}

void Course::choose_heir(AttemptRecord& attempt) {
  const AttemptRecord& earlier = *find(*handed_over_);
  // Followers wait at its position in the log, so no other stage may be able to start before it.
  const auto may_start = [&](Graph::Index index) {
    return standings_[index].kind != Standing::Kind::waiting;
  };
  if (std::ranges::count_if(standings_.open(), may_start) == 1 &&
      earlier.outcome->result != BuildResult::lost && attempt.lock.empty() &&
      attempt.labels == earlier.labels && attempt.needs == earlier.needs &&
      attempt.shares_workspace == earlier.shares_workspace) {
    attempt.heir_of = std::exchange(handed_over_, std::nullopt);
    attempt.position = ++last_position_;  // It names files that may exist before the next commit.
  }
}

void Course::advance() {
  if (build_.outcome) {
    return;
  }
  queue_what_is_due();
  handed_over_.reset();
  if (standings_.open().empty()) {
    if (began_ && build_.started_at) {
      follow_clock(
          build_, std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - *began_));
    }
    build_.state = BuildState::finished;
    build_.outcome = outcome_of(standings_);
    build_.finished_at = std::max(wall_clock(), build_.started_at.value_or(build_.queued_at));
    has_changed_ = true;
  }
}

std::optional<BuildRecord> Course::take_change() {
  if (!std::exchange(has_changed_, false) && changed_attempts_.empty()) {
    return std::nullopt;
  }
  std::vector<AttemptRecord> all = std::exchange(build_.attempts, {});
  BuildRecord changed = build_;
  build_.attempts = std::move(all);
  for (const std::size_t index : std::exchange(changed_attempts_, {})) {
    changed.attempts.push_back(build_.attempts[index]);
    build_.attempts[index].heir_of.reset();
  }
  return changed;
}

void Course::note_id(const AttemptRecord& stored) {
  for (const std::size_t index : standings_[graph_->find(stored.stage).front()].attempts) {
    if (build_.attempts[index].number == stored.number) {
      build_.attempts[index].id = stored.id;
    }
  }
}

}  // namespace drover
