// The master's whole tree on the test scheduler, and a link whose far end is the test.
#pragma once

#include "actors/master/graph/graphs.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/master_home.hpp"
#include "actors/master/store/tables/agent_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/node/tls/link.hpp"
#include "actors/prefetch/library.hpp"
#include "actors/streams/writer/log_store.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/test_node.hpp"

namespace drover::test {

struct ScriptedLink : AgentLink {
  const Peer& peer() const override { return identity; }
  Duration silence() const override { return silent_for; }
  void on_close(std::function<void()> callback) override {
    closed = std::move(callback);
    if (!is_open) {
      close();
    }
  }
  void close() override {
    is_open = false;
    if (closed) {
      std::exchange(closed, nullptr)();
    }
  }
  void serve(const caf::strong_actor_ptr& actor) override {
    session = caf::actor_cast<caf::actor>(actor);
  }
  void refuse(const std::string& why) override { refusal = why; }
  void allow(caf::actor_id actor) override { allowed.insert(actor); }
  void forbid(caf::actor_id actor) override { allowed.erase(actor); }

  Peer identity{"a"};
  Duration silent_for{};
  bool is_open = true;
  std::function<void()> closed;
  caf::actor session;
  std::string refusal;
  std::set<caf::actor_id> allowed;
};

/// What outlives a master's process. The farm has one agent, "a".
struct MasterDisk {
  MasterDisk() {
    home->database.commit({[](Sql& sql) { put_agent(sql, "a", {}); }});
  }

  BuildRecord stored(AttemptId id) {
    return home->database.read([&](Sql& sql) {
      return find_build(sql, static_cast<BuildId>(
                                 sql.number("SELECT build FROM attempts WHERE id = ?", {id})))
          .value();
    });
  }

  bool is_slow = false;
  Scratch scratch;
  std::optional<MasterHome> home{std::in_place, scratch / "home"};
};

/// What the actors use, and so must outlive their node.
struct MasterMemory {
  std::optional<MasterContext> context;
};

/// Destroying it is a crash: no blocking work that is still waiting gets done.
struct RunningMaster : MasterMemory, TestNode {
  static constexpr Duration grace = std::chrono::minutes(1);

  explicit RunningMaster(MasterDisk& disk) {
    context.emplace(MasterContext{
        {.home = disk.scratch / "home", .grace = grace},
        "http://master",
        {},
        node,
        disk.home->database,
        syncs,
        disk.home->authority,
        std::make_shared<LogStore>(disk.scratch / "builds", disk.scratch / "staging", mebibyte),
        std::make_shared<Library>(disk.scratch / "jars"),
        nullptr,
        std::make_shared<Graphs>(),
        [&disk] { return disk.is_slow; }});
    master = spawn_master(root(), *context);
  }

  SchedulerActor queue() const { return node.directory.find<SchedulerActor>("master/scheduler"); }

  MembershipActor membership() const {
    return node.directory.find<MembershipActor>("master/membership");
  }

  static Submission submission() { return {"job", shell_job("job")}; }

  MasterActor master;
};

}  // namespace drover::test
