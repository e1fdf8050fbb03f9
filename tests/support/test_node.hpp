// A node on CAF's test scheduler: the test owns the clock, the messages and the blocking work.
#pragma once

#include <caf/scheduler/test_coordinator.hpp>
#include <deque>
#include <optional>

#include "actors/node/actor.hpp"
#include "actors/node/function_actor.hpp"

namespace drover::test {

/// Runs tasks when told to. While it is held, it stands for a disk that doesn't answer.
class SteppedExecutor final : public Executor {
 public:
  void post(std::function<void()> task) override { tasks_.push_back(std::move(task)); }
  bool run_one();
  std::size_t waiting() const { return tasks_.size(); }
  void clear() { tasks_.clear(); }

  bool held = false;

 private:
  std::deque<std::function<void()>> tasks_;
};

/// The answer to a request, once there is one.
template <class Response>
using Later = std::shared_ptr<std::optional<Response>>;

class TestNode {
  struct Config : caf::actor_system_config {
    Config();
  };
  Config config_;
  Directory directory_;
  PipeWatcher watcher_;
  caf::actor_system system_{config_};

 public:
  explicit TestNode(std::string name = "master");
  ~TestNode();

  Place root() { return {node, ""}; }
  /// Delivers messages and runs blocking work until nothing is left.
  void run();
  /// Moves the clock in small steps, and runs what falls due.
  void advance(Duration time);

  template <class Handle, class Message>
  void send(const Handle& actor, Message message) {
    caf::anon_send(actor, std::move(message));
    run();
  }

  template <class Response, class Handle, class Request>
  Later<Response> request(const Handle& actor, Request message) {
    auto answer = std::make_shared<std::optional<Response>>();
    spawn_function(system_, [=](caf::event_based_actor* self) {
      self->request(actor, caf::infinite, message)
          .then([=](Response& response) { *answer = std::move(response); }, [](caf::error&) {});
    });
    run();
    return answer;
  }

  /// Throws unless the answer comes without the clock moving.
  template <class Response, class Handle, class Request>
  Response ask(const Handle& actor, Request message) {
    return request<Response>(actor, std::move(message))->value();
  }

  /// The actor's own part of its status.
  nlohmann::json state_of(const std::string& id);
  void crash(const std::string& id);

  caf::scheduler::test_coordinator& scheduler();

  SteppedExecutor io;
  SteppedExecutor syncs;
  Node node;
};

}  // namespace drover::test
