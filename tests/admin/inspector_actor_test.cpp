#include "actors/admin/inspector.hpp"

#include <doctest/doctest.h>

#include "tests/support/test_node.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// Its agent is "online", "offline" or "frozen".
class Session : public Actor<AgentInspector> {
 public:
  static constexpr auto kind = "session";
  Session(Self self, std::string agent, int* asked)
      : Actor(self), agent_(std::move(agent)), asked_(asked) {}

  Behavior behavior() override {
    return handlers([this](InspectAgent) {
      ++*asked_;
      auto answer = promise<Inspection>();
      if (agent_ == "online") {
        answer.deliver(Inspection{{{.id = "online/agent"}, {.id = "online/runner/1"}}});
      } else if (agent_ == "offline") {
        answer.deliver(Inspection{});
      }
      return answer;
    });
  }

 private:
  std::string doing() const override { return "serving"; }
  nlohmann::json state() const override { return nlohmann::json::object(); }
  std::string agent_;
  int* asked_;
};

/// The ids in order, with a question mark after each that didn't answer.
std::string outline(const Inspection& inspection) {
  std::string text;
  for (const ActorStatus& actor : inspection.actors) {
    text += (text.empty() ? "" : " ") + actor.id + (actor.answered ? "" : "?");
  }
  return text;
}

struct InspectedNode : test::TestNode {
  void add_session(const std::string& agent) {
    spawn<Session>(root(), agent, agent, &asked);
    run();
  }

  /// An actor that takes the status request and never answers it.
  AnyActor add_stuck() {
    auto actor = spawn_function<AnyActor::pointer>(
        node.system, [](AnyActor::pointer self) -> AnyActor::behavior_type {
          return {[self](GetStatus) { return self->make_response_promise<ActorStatus>(); }};
        });
    node.directory.add({.id = "master/stuck", .kind = "stuck", .node = "master"}, actor);
    return actor;
  }

  std::string inspect(Inspect what) { return outline(ask<Inspection>(inspector, std::move(what))); }

  int asked = 0;
  InspectorActor inspector = spawn_inspector(root());
};

TEST_CASE_FIXTURE(InspectedNode,
                  "in a large farm, each agent's time to answer begins in its turn") {
  for (int number = 0; number < 600; ++number) {
    add_session("hung-" + std::to_string(number));
  }
  add_session("online");
  const auto found = request<Inspection>(inspector, Inspect{.agents = true});
  CHECK(asked < 600);
  advance(std::chrono::seconds(4));
  CHECK(asked == 601);
  CHECK(outline(found->value()).ends_with("online/agent online/runner/1"));
}

TEST_CASE_FIXTURE(InspectedNode, "the inspector lists what each actor of its node says") {
  add_session("online");
  const auto found = ask<Inspection>(inspector, Inspect{});
  REQUIRE(outline(found) == "master/inspector master/session/online");
  CHECK(found.actors[1].doing == "serving");
  CHECK(asked == 0);
}

TEST_CASE_FIXTURE(InspectedNode, "a stuck actor is listed as unanswered after a second") {
  add_stuck();
  const auto found = request<Inspection>(inspector, Inspect{});
  advance(900ms);
  CHECK(!found->has_value());
  CHECK(state_of("master/inspector")["in_progress"] == 1);
  advance(200ms);
  CHECK(outline(found->value()) == "master/inspector master/stuck?");
  CHECK(found->value().actors[1].kind == "stuck");
}

TEST_CASE_FIXTURE(InspectedNode, "an actor that ends while it is being asked is left out") {
  const AnyActor stuck = add_stuck();
  const auto found = request<Inspection>(inspector, Inspect{});
  node.directory.remove("master/stuck", stuck.id(), "");
  stop(stuck);
  advance(1100ms);
  CHECK(outline(found->value()) == "master/inspector");
}

TEST_CASE_FIXTURE(InspectedNode, "an actor that has crashed is listed with its crash") {
  add_session("online");
  crash("master/session/online");
  const auto found = ask<Inspection>(inspector, Inspect{.agents = true});
  REQUIRE(outline(found) == "master/inspector master/session/online? online/agent?");
  CHECK(!found.actors[1].last_crash.empty());
}

TEST_CASE_FIXTURE(InspectedNode, "an agent's actors are added, or one entry if it gives none") {
  for (const char* agent : {"online", "offline", "frozen"}) {
    add_session(agent);
  }
  const auto found = request<Inspection>(inspector, Inspect{.agents = true});
  advance(1400ms);
  CHECK(!found->has_value());
  advance(200ms);
  CHECK(outline(found->value()) ==
        "frozen/agent? master/inspector master/session/frozen master/session/offline "
        "master/session/online offline/agent? online/agent online/runner/1");
  CHECK(found->value().actors[0].kind == "agent");
  CHECK(found->value().actors[0].node == "frozen");
}

TEST_CASE_FIXTURE(InspectedNode, "naming a node limits the answer and the asking") {
  add_session("online");
  add_session("frozen");
  CHECK(inspect({true, "master"}) ==
        "master/inspector master/session/frozen master/session/online");
  CHECK(inspect({true, "nobody"}).empty());
  CHECK(asked == 0);
  add_stuck();
  CHECK(inspect({true, "online"}) == "online/agent online/runner/1");
  CHECK(asked == 1);
}

}  // namespace
}  // namespace drover
