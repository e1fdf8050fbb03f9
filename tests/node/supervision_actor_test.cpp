#include <doctest/doctest.h>

#include "tests/support/test_node.hpp"

namespace drover {

struct Fail {};
struct Halve {
  int number = 0;
};

namespace {

using namespace std::chrono_literals;

using WorkerActor = Interface<Takes<Fail>, Answers<Halve, Result<int>>>;

class Worker : public Actor<WorkerActor> {
 public:
  static constexpr auto kind = "worker";
  explicit Worker(Self self) : Actor(self) {
    every(1s, [this] { ++ticks_; });
  }

  Behavior behavior() override {
    return handlers(
        [](Fail) { throw std::runtime_error("out of cheese"); },
        [this](Halve request) {
          auto answer = promise<Result<int>>();
          const auto halve = [request] {
            return request.number % 2 == 0 ? request.number / 2 : throw std::runtime_error("odd");
          };
          offload(node().io, halve, [answer](Result<int> half) mutable { answer.deliver(half); });
          return answer;
        });
  }

 private:
  std::string doing() const override { return "working"; }
  nlohmann::json state() const override { return {{"ticks", ticks_}}; }
  int ticks_ = 0;
};

class Boss : public Actor<AnyActor> {
 public:
  static constexpr auto kind = "boss";
  explicit Boss(Self self) : Actor(self) {
    supervise([this] { return spawn<Worker>(below(), "w"); });
  }
  Behavior behavior() override { return handlers(); }

 private:
  std::string doing() const override { return "watching"; }
  nlohmann::json state() const override { return nlohmann::json::object(); }
};

struct Firm : test::TestNode {
  AnyActor boss = spawn<Boss>(root(), "");
  Firm() { run(); }
  WorkerActor worker() const { return node.directory.find<WorkerActor>("master/worker/w"); }
};

TEST_CASE_FIXTURE(Firm, "an actor's status gives its place in the tree and its own state") {
  advance(3500ms);
  const auto status = ask<ActorStatus>(worker(), GetStatus{});
  CHECK(status.kind == "worker");
  CHECK(status.parent == "master/boss");
  CHECK(status.state == R"({"ticks":3})");
  CHECK(status.messages == 5);
  CHECK(status.mailbox == 0);
}

TEST_CASE_FIXTURE(Firm, "an actor answers while its blocking work waits") {
  io.held = true;
  const auto half = request<Result<int>>(worker(), Halve{8});
  CHECK(ask<ActorStatus>(worker(), GetStatus{}).doing == "working");
  CHECK(!half->has_value());
  io.held = false;
  run();
  CHECK(half->value().value() == 4);
}

TEST_CASE_FIXTURE(Firm, "what blocking work throws comes back as a value") {
  CHECK(std::string(ask<Result<int>>(worker(), Halve{7}).error().what()) == "odd");
}

TEST_CASE_FIXTURE(Firm, "a child that crashes is restarted, at once and then with backoff") {
  send(worker(), Fail{});
  const auto status = ask<ActorStatus>(worker(), GetStatus{});
  CHECK(status.restarts == 1);
  CHECK(status.last_crash == "out of cheese");
  send(worker(), Fail{});
  CHECK(!worker());
  advance(100ms);
  CHECK(ask<ActorStatus>(worker(), GetStatus{}).restarts == 2);
}

TEST_CASE_FIXTURE(Firm, "children end with their supervisor") {
  stop(boss);
  run();
  CHECK(node.directory.entries().empty());
}

}  // namespace
}  // namespace drover
