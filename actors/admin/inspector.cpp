#include "actors/admin/inspector.hpp"

#include <algorithm>
#include <deque>

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration patience_with_actors = 1s;
/// Longer, so that an agent with a stuck actor of its own still answers in time.
constexpr Duration patience_with_agents = 1500ms;

/// In a large farm, more at once would spend their patience waiting for each other.
constexpr std::size_t questions_at_once = 512;

ActorStatus unanswered(ActorStatus status) {
  status.answered = false;
  return status;
}

ActorStatus silent_agent(const std::string& name) {
  return unanswered({.id = actor_id(name, "agent"), .kind = "agent", .node = name});
}

class Inspector : public Actor<InspectorActor> {
 public:
  static constexpr auto kind = "inspector";
  explicit Inspector(Self self) : Actor(self) {}

  Behavior behavior() override {
    return handlers([this](const Inspect& request) {
      auto answer = promise<Inspection>();
      begin(request, answer);
      return answer;
    });
  }

 private:
  /// One request, and what has been gathered for it so far.
  struct Round {
    caf::typed_response_promise<Inspection> answer;
    std::vector<ActorStatus> actors;
    std::deque<std::function<void(const std::shared_ptr<Round>&)>> unasked;
    std::size_t awaited = 0;
  };
  using SharedRound = std::shared_ptr<Round>;

  void begin(const Inspect& request, const caf::typed_response_promise<Inspection>& answer) {
    ++begun_;
    const auto round = std::make_shared<Round>(Round{answer});
    const auto wanted = [&](const std::string& name) {
      return request.node.value_or(name) == name;
    };
    const std::string sessions = actor_id(node().name, "session") + "/";
    for (const Directory::Entry& entry : node().directory.entries()) {
      if (wanted(node().name)) {
        round->unasked.emplace_back(
            [this, entry](const SharedRound& own) { ask_actor(own, entry); });
      }
      if (request.agents && entry.status.id.starts_with(sessions)) {
        if (const std::string agent = entry.status.id.substr(sessions.size()); wanted(agent)) {
          round->unasked.emplace_back([this, session = entry.actor, agent](const SharedRound& own) {
            ask_agent(own, caf::actor_cast<AgentInspector>(session), agent);
          });
        }
      }
    }
    go_on(round);
  }

  void ask_actor(const SharedRound& round, const Directory::Entry& entry) {
    if (!entry.actor) {
      round->actors.push_back(unanswered(entry.status));
      return;
    }
    ++round->awaited;
    self_.request(entry.actor, patience_with_actors, GetStatus{})
        .then([this, round](ActorStatus& status) { gather(round, {std::move(status)}); },
              [this, round, id = entry.status.id](const caf::error&) {
                const ActorStatus listed = node().directory.entry(id).status;
                if (listed.id == id) {
                  round->actors.push_back(unanswered(listed));
                }
                gather(round, {});
              });
  }

  void ask_agent(const SharedRound& round, const AgentInspector& session, const std::string& name) {
    if (!session) {
      round->actors.push_back(silent_agent(name));
      return;
    }
    ++round->awaited;
    self_.request(session, patience_with_agents, InspectAgent{})
        .then(
            [this, round, name](Inspection& found) {
              if (found.actors.empty()) {
                found.actors.push_back(silent_agent(name));
              }
              gather(round, std::move(found.actors));
            },
            [this, round, name](const caf::error&) { gather(round, {silent_agent(name)}); });
  }

  void gather(const SharedRound& round, std::vector<ActorStatus> actors) {
    std::ranges::move(actors, std::back_inserter(round->actors));
    --round->awaited;
    go_on(round);
  }

  void go_on(const SharedRound& round) {
    for (; !round->unasked.empty() && round->awaited < questions_at_once;
         round->unasked.pop_front()) {
      round->unasked.front()(round);
    }
    if (round->awaited == 0) {
      std::ranges::sort(round->actors, {}, &ActorStatus::id);
      round->answer.deliver(Inspection{std::move(round->actors)});
      ++finished_;
    }
  }

  std::string doing() const override { return begun_ > finished_ ? "gathering answers" : "idle"; }
  nlohmann::json state() const override {
    return {{"inspections", begun_}, {"in_progress", begun_ - finished_}};
  }

  std::uint64_t begun_ = 0;
  std::uint64_t finished_ = 0;
};

}  // namespace

InspectorActor spawn_inspector(const Place& place) { return spawn<Inspector>(place, ""); }

}  // namespace drover
