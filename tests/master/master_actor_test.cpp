// The master's whole tree on the test scheduler, with the test in the agent's part.

#include <doctest/doctest.h>

#include "actors/master/store/queries.hpp"
#include "config/jobs/job_file.hpp"
#include "tests/master/running_master.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using test::ScriptedLink;

const AgentRecord namesake{.name = "a", .fingerprint = {{1}}};

/// What the agent's stand-in writes to, and so must outlive its node.
struct Orders {
  std::vector<Assign> assigned;
  std::vector<AttemptId> forgotten;
  int freed_workspaces = 0;
};

struct Master : Orders, test::MasterDisk, test::RunningMaster {
  Master() : RunningMaster(static_cast<MasterDisk&>(*this)) {
    agent = spawn_function(node.system, [this](caf::event_based_actor* self) -> caf::behavior {
      self->set_default_handler(caf::drop);
      self->set_error_handler([](caf::error&) {});
      return {[this](const Assign& order) { assigned.push_back(order); },
              [this](const FreeWorkspace&) { ++freed_workspaces; },
              [this](Forget order) { forgotten.push_back(order.attempt); }};
    });
    connect();
  }
  ~Master() { stop(agent); }

  void connect(const std::vector<AttemptId>& held = {}, const std::string& ledger = "first") {
    link = std::make_shared<ScriptedLink>();
    send(master, Arrival{link});
    say(Hello{.executors = 1, .once = once, .ledger = ledger, .attempts = held});
  }

  template <class Message>
  void say(Message message) {
    caf::send_as(agent, link->session, std::move(message));
    run();
  }

  test::Later<Result<BuildRecord>> offer() {
    return request<Result<BuildRecord>>(queue(), submission());
  }
  AttemptId submit() { return offer()->value().value().attempts.at(0).id; }

  /// Does the next piece of work of a disk that is held. Nobody hears of it before the next run().
  void commit_unheard() {
    syncs.held = false;
    REQUIRE(syncs.run_one());
    syncs.held = true;
  }
  void commit_once() {
    commit_unheard();
    run();
  }

  /// Ends job#1, and kills its actor between the commit of the result and the store's answer.
  void end_and_crash(AttemptId id, const Outcome& outcome) {
    syncs.held = true;
    say(Report{.attempt = id, .ended = true, .outcome = outcome});
    for (commit_unheard(); !stored(id).outcome; commit_unheard()) {
      run();
    }
    crash("master/build/job#1");
    REQUIRE(node.directory.entry("master/build/job#1").status.restarts == 1);
    syncs.held = false;
    run();
  }

  caf::actor agent;
  bool once = false;
  std::shared_ptr<ScriptedLink> link;
};

TEST_CASE_FIXTURE(Master, "a build is acknowledged, sent and forgotten only after its commits") {
  syncs.held = true;
  const auto answer = offer();
  CHECK(!answer->has_value());
  commit_once();
  const AttemptId id = answer->value().value().attempts.at(0).id;
  CHECK(assigned.empty());
  commit_once();
  CHECK(stored(id).state == BuildState::running);
  REQUIRE(assigned.size() == 1);
  CHECK(link->allowed.contains(assigned[0].writers[StreamKind::log].id()));

  say(Report{.attempt = id, .ended = true});
  CHECK(forgotten.empty());
  CHECK(ask<AgentList>(queue(), GetAgents{}).agents.at(0).busy == 0);
  syncs.held = false;
  run();
  CHECK(stored(id).outcome.value().result == BuildResult::success);
  CHECK(forgotten == std::vector{id});
  CHECK(!link->allowed.contains(assigned[0].writers[StreamKind::log].id()));
}

TEST_CASE_FIXTURE(Master, "whatever arrives during one commit goes into the next") {
  link->close();
  syncs.held = true;
  run();
  for (int count = 0; count < 20; ++count) {
    offer();
  }
  syncs.held = false;
  run();
  CHECK(state_of("master/store").at("last_commit_changes") == 19);
}

TEST_CASE_FIXTURE(Master, "a result waits for its log, and is lost if the agent never brings it") {
  const AttemptId id = submit();
  say(Report{.attempt = id, .ended = true, .sizes = {{ByteOffset{1000}}}});
  advance(10min);
  CHECK(stored(id).state == BuildState::running);
  link->close();
  advance(2min);
  CHECK(stored(id).outcome.value().result == BuildResult::lost);
}

TEST_CASE_FIXTURE(Master, "a result is lost if its agent comes back with less of the log") {
  const AttemptId id = submit();
  say(Report{.attempt = id, .ended = true, .sizes = {{ByteOffset{1000}}}});
  connect({id}, "second");
  say(Report{.attempt = id, .ended = true, .outcome = Outcome::lost("rebooted")});
  CHECK(stored(id).outcome.value().why.starts_with("agent a lost its spool"));
}

TEST_CASE_FIXTURE(Master, "a silent agent keeps its builds for the grace period, and no longer") {
  const AttemptId id = submit();
  link->silent_for = 15s;
  advance(5s);
  CHECK(!link->is_open);
  advance(50s);
  CHECK(stored(id).state == BuildState::running);
  advance(15s);
  CHECK(stored(id).outcome.value().why.starts_with("agent a was away for more than 1 min"));
  connect({id});
  CHECK(forgotten == std::vector{id});
}

TEST_CASE_FIXTURE(Master, "a new connection replaces a half-open one at once") {
  const auto old = link;
  connect();
  CHECK(!old->is_open);
  CHECK(link->is_open);
  CHECK(ask<AgentList>(queue(), GetAgents{}).agents.at(0).state == AgentState::online);
}

TEST_CASE_FIXTURE(Master,
                  "an attempt is placed again only if its ledger shows that it never came") {
  const AttemptId id = submit();
  connect({}, "first");
  CHECK(assigned.size() == 2);
  connect({}, "second");
  CHECK(assigned.size() == 2);
  CHECK(stored(id).outcome.value().result == BuildResult::lost);
}

TEST_CASE_FIXTURE(Master, "a second Hello on one connection is not believed") {
  const AttemptId id = submit();
  say(Hello{.executors = 1, .ledger = "first"});
  CHECK(!link->is_open);
  CHECK(assigned.size() == 1);
  CHECK(stored(id).state == BuildState::running);
}

TEST_CASE_FIXTURE(Master, "a build goes back to the queue if its agent leaves before it is sent") {
  link->close();
  const AttemptId id = submit();
  syncs.held = true;
  connect();
  link->close();
  run();
  syncs.held = false;
  run();
  CHECK(assigned.empty());
  CHECK(stored(id).state == BuildState::queued);
  connect({}, "second");
  CHECK(assigned.size() == 1);
}

/// The second build is reserved, and the first has just freed the executor.
struct SlowMaster : Master {
  SlowMaster() {
    is_slow = true;
    const AttemptId first = submit();
    second = submit();
    advance(100ms);
    syncs.held = true;
    say(Report{.attempt = first, .ended = true});
  }

  AttemptId second{};
};

TEST_CASE_FIXTURE(SlowMaster, "a reserved build is sent ahead of its commit, and only once") {
  CHECK(assigned.at(1).assignment.id == second);
  CHECK(stored(second).state == BuildState::queued);
  syncs.clear();
  syncs.held = false;
  crash("master/store");
  advance(1s);
  CHECK(stored(second).state == BuildState::running);
  SUBCASE("the agent has it") {
    connect({AttemptId{1}, second});
    CHECK(forgotten.empty());
    CHECK(stored(second).state == BuildState::running);
  }
  SUBCASE("the agent never got it") {
    connect({AttemptId{1}});
    CHECK(stored(second).state == BuildState::queued);
  }
  SUBCASE("nobody can tell") {
    connect({}, "second");
    CHECK(stored(second).outcome.value().result == BuildResult::lost);
  }
}

TEST_CASE_FIXTURE(SlowMaster, "a reserved build that is cancelled never starts") {
  syncs.held = false;
  const AttemptId third = submit();
  advance(100ms);
  REQUIRE(state_of("master/scheduler").at("reserved") == 1);
  CHECK(ask<Result<Done>>(queue(), CancelBuild{{"job", 3}, "ops"}));
  CHECK(stored(third).outcome.value().result == BuildResult::cancelled);
  say(Report{.attempt = second, .ended = true});
  CHECK(assigned.size() == 2);
}

TEST_CASE_FIXTURE(Master, "a build outlives the crash of any of the master's actors") {
  for (const std::string actor : {"build/job#1", "log-writer/job#1", "session/a", "prefetch/a",
                                  "scheduler", "membership", "store", "inspector"}) {
    CAPTURE(actor);
    if (assigned.empty()) {
      submit();
      CHECK(ask<Result<Done>>(queue(), CancelBuild{{"job", 1}, "ops"}));
    }
    crash("master/" + actor);
    advance(1s);
    CHECK(node.directory.entry("master/" + actor).status.restarts == 1);
    assigned.clear();
    connect({AttemptId{1}});
    CHECK(assigned.at(0).cancelled_by == "ops");
    CHECK(forgotten.empty());
  }
  say(Report{.attempt = AttemptId{1}, .ended = true});
  CHECK(stored(AttemptId{1}).outcome.value().result == BuildResult::success);
}

TEST_CASE_FIXTURE(Master, "what a result queues starts, even if its build crashes at the commit") {
  Submission first = submission();
  first.definition->retries_when_lost = 1;
  Job next = test::shell_job("next");
  next.triggers.after = {After{"job"}};
  ask<Result<Done>>(queue(), PutJob{next}).value();
  const AttemptId id = ask<Result<BuildRecord>>(queue(), first).value().attempts.at(0).id;
  std::string follow_up;
  SUBCASE("a dependent") {
    end_and_crash(id, {});
    follow_up = "next#1";
  }
  SUBCASE("a retry") {
    end_and_crash(id, Outcome::lost("rebooted"));
    follow_up = "job#2";
  }
  REQUIRE(assigned.size() == 2);
  CHECK(assigned[1].assignment.name.text() == follow_up);
}

TEST_CASE_FIXTURE(Master, "a shared workspace is freed, even if its build crashes at the commit") {
  const Job job =
      parse_job_file("workspace: shared\nstages: [{name: a, steps: [sh: make]}]", "job.yaml");
  ask<Result<BuildRecord>>(queue(), Submission{"job", job}).value();
  end_and_crash(assigned.at(0).assignment.id, {});
  CHECK(freed_workspaces > 0);
}

TEST_CASE_FIXTURE(Master, "a disposable agent leaves, even if its build crashes at the commit") {
  once = true;
  connect();
  const AttemptId id = submit();
  end_and_crash(id, {});
  CHECK(ask<AgentList>(queue(), GetAgents{}).agents.empty());
}

TEST_CASE_FIXTURE(Master, "a disposable agent's leaving spares the next agent of its name") {
  once = true;
  connect();
  const AttemptId id = submit();
  syncs.held = true;
  say(Report{.attempt = id, .ended = true});
  while (!stored(id).outcome) {
    commit_once();
  }
  request<Result<Done>>(membership(), EnrolAgent{namesake});
  syncs.held = false;
  run();
  CHECK(ask<AgentList>(queue(), GetAgents{}).agents.size() == 1);
  CHECK(home->database.read(list_agents).size() == 1);
}

TEST_CASE_FIXTURE(Master, "a removed agent's build never touches the next agent of its name") {
  const AttemptId id = submit();
  // The store as a master leaves it that crashes before the build's end is committed.
  home->database.commit(
      {store::RemoveAgent{"a"}, store::EnrolAgent{namesake},
       store::DescribeAgent{{.agent = "a", .once = true, .fingerprint = namesake.fingerprint}}});
  crash("master/store");
  advance(1s);
  CHECK(stored(id).outcome.value().why.starts_with("agent a was removed"));
  CHECK(ask<AgentList>(queue(), GetAgents{}).agents.at(0).busy == 0);
  CHECK(home->database.read(list_agents).at(0).once);
}

TEST_CASE_FIXTURE(Master, "a name passes to another key only in place of the key that was meant") {
  CHECK(!ask<Result<Done>>(membership(), EnrolAgent{namesake}));
  CHECK(!ask<Result<Done>>(membership(), EnrolAgent{namesake, Digest{{2}}}));
  CHECK(home->database.read(list_agents).at(0).fingerprint == Digest{});
  CHECK(ask<Result<Done>>(membership(), EnrolAgent{namesake, Digest{}}));
  CHECK(home->database.read(store::ListAudit{{}, 1}).at(0).deed == "replace the offline agent a");
}

TEST_CASE_FIXTURE(Master, "a slow commit is carried through, and changes behind it are withdrawn") {
  syncs.held = true;
  const auto removal = request<Result<Done>>(membership(), RemoveAgent{"a"});
  const auto pause = request<Result<Done>>(queue(), PauseQueue{});
  advance(20s);
  CHECK(!pause->has_value());
  const auto store = node.directory.find<StoreActor>("master/store");
  CHECK(ask<Result<Done>>(store, CheckStore{}));
  advance(10s);
  CHECK(!ask<Result<Done>>(store, CheckStore{}));
  CHECK(pause->value().error().kind() == Error::Kind::unavailable);
  CHECK(!ask<Result<Done>>(queue(), PauseQueue{}));
  CHECK(state_of("master/store").at("waiting") == 0);
  syncs.held = false;
  run();
  CHECK(removal->value());
  CHECK(ask<AgentList>(queue(), GetAgents{}).agents.empty());
  CHECK(!home->database.read(is_queue_paused));
}

TEST_CASE_FIXTURE(Master, "a deferred change that finds no commit to join gets its own") {
  home->database.defer([](Sql& sql) { pause_queue(sql, true); }, 1h);
  advance(400ms);
  CHECK(!home->database.read(is_queue_paused));
  advance(700ms);
  CHECK(home->database.read(is_queue_paused));
}

TEST_CASE_FIXTURE(Master, "a removed agent loses its builds, and is refused from then on") {
  const AttemptId id = submit();
  ask<Result<Done>>(membership(), RemoveAgent{"a"}).value();
  CHECK(stored(id).outcome.value().why.starts_with("agent a was removed"));
  const auto again = std::make_shared<ScriptedLink>();
  send(master, Arrival{again});
  CHECK(again->refusal.find("removed") != std::string::npos);
}

TEST_CASE_FIXTURE(Master, "a certificate with an agent's name but another key is refused") {
  const auto other = std::make_shared<ScriptedLink>();
  other->identity.fingerprint.bytes[0] = 1;
  send(master, Arrival{other});
  CHECK(!other->refusal.empty());
  CHECK(link->is_open);
}

}  // namespace
}  // namespace drover
