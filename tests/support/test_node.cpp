#include "tests/support/test_node.hpp"

namespace drover::test {

bool SteppedExecutor::run_one() {
  if (held || tasks_.empty()) {
    return false;
  }
  const auto task = std::move(tasks_.front());
  tasks_.pop_front();
  task();
  return true;
}

TestNode::Config::Config() { set("scheduler.policy", caf::atom("testing")); }

TestNode::TestNode(std::string name)
    : node{std::move(name), system_, directory_, io, syncs, io, syncs, syncs, syncs, watcher_} {
  system_.await_actors_before_shutdown(false);
}

TestNode::~TestNode() {
  io.held = syncs.held = true;
  for (const auto& entry : directory_.entries()) {
    stop(entry.actor);
  }
  run();
  io.clear();
  syncs.clear();
  scheduler().clock().cancel_all();
}

caf::scheduler::test_coordinator& TestNode::scheduler() {
  return static_cast<caf::scheduler::test_coordinator&>(system_.scheduler());
}

void TestNode::run() {
  while (scheduler().run() > 0 || io.run_one() || syncs.run_one() ||
         scheduler().advance_time(Duration{}) > 0) {
  }
}

void TestNode::advance(Duration time) {
  const Duration step = std::max(Duration{1}, time / 1000);
  run();
  for (; time > Duration{}; time -= step) {
    scheduler().advance_time(std::min(step, time));
    run();
  }
}

nlohmann::json TestNode::state_of(const std::string& id) {
  return nlohmann::json::parse(ask<ActorStatus>(directory_.find<AnyActor>(id), GetStatus{}).state);
}

void TestNode::crash(const std::string& id) {
  caf::anon_send_exit(directory_.find<AnyActor>(id), caf::exit_reason::kill);
  run();
}

}  // namespace drover::test
