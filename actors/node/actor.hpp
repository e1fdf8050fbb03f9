// The base of every drover actor: its status, its timers, its blocking work and its children.
//
// An actor is an ordinary class that derives from Actor<Interface>. It lives inside a CAF actor
// (its shell), which constructs it on its first turn and destroys it on exit. Every callback that
// is given to a function here runs on the actor's own turn, and only while the actor lives, so it
// may capture `this`. Work for another thread must capture by value. An exception is a crash.
#pragma once

#include <atomic>
#include <caf/all.hpp>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "actors/node/node.hpp"
#include "actors/node/worker.hpp"
#include "messages/ids.hpp"

namespace drover {

/// Where a new actor goes: its node, and its supervisor's id.
struct Place {
  Node& node;
  std::string parent;
};

/// Lets any thread run a function on an actor's turn.
class Mailbox {
 public:
  explicit Mailbox(caf::strong_actor_ptr actor) : actor_(std::move(actor)) {}
  void post(std::function<void()> task) const;

 private:
  caf::strong_actor_ptr actor_;
};

/// What a shell counts on behalf of its actor.
struct Vitals {
  ActorStatus status;
  std::atomic<std::uint64_t> enqueued{0};
};

class ActorBase {
 public:
  using Time = caf::actor_clock::time_point;

  ActorBase(const ActorBase&) = delete;
  ActorBase& operator=(const ActorBase&) = delete;
  /// Stops the children.
  virtual ~ActorBase();

 protected:
  ActorBase(caf::scheduled_actor& shell, Node& node, const Vitals& vitals);

  /// A few words on what the actor is busy with or waiting for.
  virtual std::string doing() const = 0;
  /// The actor's own part of its status.
  virtual nlohmann::json state() const = 0;
  ActorStatus status() const;

  Node& node() const { return node_; }
  /// The place for this actor's children.
  Place below() const { return {node_, vitals_.status.id}; }
  /// Another actor of this node. Null if there is none just now.
  template <class Handle>
  Handle find_actor(const char* kind, const std::string& name = {}) const {
    return node_.directory.find<Handle>(actor_id(node_.name, kind, name));
  }
  Mailbox mailbox() const { return Mailbox(shell_.ctrl()); }
  /// For the plain classes that the actor owns.
  Turn turn() const {
    return [home = mailbox()](std::function<void()> task) { home.post(std::move(task)); };
  }
  /// A steady clock, which tests own.
  Time now() const { return shell_.clock().now(); }

  void after(Duration delay, std::function<void()> task);
  void every(Duration interval, const std::function<void()>& task);

  /// Runs `work` on `executor`, and then `then` here, with a Result of what it returned or threw.
  template <class Work, class Then>
  void offload(Executor& executor, Work work, Then then) {
    executor.post([work = std::move(work), then = std::move(then), home = mailbox()]() mutable {
      auto result = std::make_shared<Result<ValueOf<Work>>>(result_of(work));
      home.post([then = std::move(then), result]() mutable { then(std::move(*result)); });
    });
  }

  /// Calls `start`, which spawns a child and returns its handle, and calls it again, with backoff,
  /// whenever the child crashes. `gone` is called as the child ends, and is told if it crashed.
  template <class Start>
  void supervise(Start start, std::function<void(bool crashed)> gone = {}) {
    adopt({.start = [start]() mutable { return caf::actor_cast<caf::strong_actor_ptr>(start()); },
           .gone = std::move(gone)});
  }

  /// Stops all children, and restarts none of them, not even one that has just crashed.
  void stop_children();

 private:
  struct Child {
    std::function<caf::strong_actor_ptr()> start;
    std::function<void(bool)> gone;
    caf::strong_actor_ptr actor;
    Time started;
    Duration backoff{};
  };
  void adopt(Child child);
  void on_child_down(const caf::down_msg& down);

  caf::scheduled_actor& shell_;
  Node& node_;
  const Vitals& vitals_;
  std::map<caf::actor_addr, Child> children_;
  std::uint64_t generation_ = 0;  ///< Counts stop_children(), to call off restarts.
};

template <class Handle>
class Shell;

template <class Interface>
class Actor : public ActorBase {
 public:
  using Handle = Interface;
  using Behavior = typename Handle::behavior_type;
  using Self = Shell<Handle>&;

  /// Called once, after construction.
  virtual Behavior behavior() = 0;

 protected:
  explicit Actor(Self self) : ActorBase(self, self.node, self.vitals), self_(self) {}

  /// A behaviour of these handlers, and of the one for the status request.
  template <class... Handlers>
  Behavior handlers(Handlers... own) {
    return {[this](GetStatus) { return status(); }, std::move(own)...};
  }

  /// Does nothing if `receiver` is null.
  template <class Receiver, class Message>
  void send(const Receiver& receiver, Message message) {
    if (receiver) {
      self_.send(receiver, std::move(message));
    }
  }

  /// Asks a local actor, and calls `then` with its answer. If that actor ends first, `then` is
  /// never called: its supervisor's restart must put things right.
  template <class Receiver, class Request, class Then>
  void ask(const Receiver& receiver, Request request, Then then) {
    if (receiver) {
      self_.request(receiver, caf::infinite, std::move(request))
          .then(std::move(then), [](const caf::error&) {});
    }
  }

  /// Postpones the answer to the current request.
  template <class Response>
  caf::typed_response_promise<Response> promise() {
    return self_.template make_response_promise<caf::typed_response_promise<Response>>();
  }

  template <class Sender>
  Sender sender() {
    return caf::actor_cast<Sender>(self_.current_sender());
  }

  Handle handle() { return caf::actor_cast<Handle>(&self_); }
  void quit() { self_.quit(); }

  Self self_;
};

/// Replaces CAF's default handlers, which end an actor at any stray message or error.
void prepare_shell(caf::scheduled_actor& shell);
/// Takes the actor off its node's directory, and logs it if it crashed.
void note_exit(Node& node, const std::string& id, caf::actor_id actor, const caf::error& reason);

/// Supervises a node's first actor, which has no parent to do it.
void supervise_root(Node& node, std::function<AnyActor()> start);

/// Ends an actor and its children, in a way that no supervisor takes for a crash. It handles
/// nothing that waits in its mailbox, since its successor may be at work by then.
template <class Handle>
void stop(const Handle& actor) {
  if (actor) {
    caf::anon_send<caf::message_priority::high>(caf::actor_cast<caf::actor>(actor),
                                                caf::exit_msg{{}, caf::exit_reason::user_shutdown});
  }
}

template <class Handle>
class Shell final : public Handle::base {
 public:
  using Make = std::function<std::unique_ptr<Actor<Handle>>(Shell&)>;

  Shell(caf::actor_config& config, Node* home, ActorStatus identity, Make make)
      : Handle::base(config), node(*home), vitals{std::move(identity)}, make_(std::move(make)) {}

  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* context) override {
    vitals.enqueued.fetch_add(1, std::memory_order_relaxed);
    Handle::base::enqueue(std::move(message), context);
  }

  caf::invoke_message_result consume(caf::mailbox_element& message) override {
    using namespace std::chrono;
    ++vitals.status.messages;
    const auto start = steady_clock::now();
    const auto result = Handle::base::consume(message);
    vitals.status.slowest_handler = std::max(
        vitals.status.slowest_handler, duration_cast<microseconds>(steady_clock::now() - start));
    return result;
  }

  void on_exit() override {
    note_exit(node, vitals.status.id, this->id(), this->fail_state());
    actor_.reset();
  }

  Node& node;
  Vitals vitals;

 private:
  typename Handle::behavior_type make_behavior() override {
    prepare_shell(*this);
    actor_ = std::exchange(make_, nullptr)(*this);
    return actor_->behavior();
  }

  Make make_;
  std::unique_ptr<Actor<Handle>> actor_;
};

/// Starts `Body(self, arguments...)`. Body names its `kind`; `name` tells it from its siblings.
template <class Body, class... Arguments>
typename Body::Handle spawn(const Place& place, const std::string& name, Arguments... arguments) {
  using Home = Shell<typename Body::Handle>;
  const ActorStatus identity{.id = actor_id(place.node.name, Body::kind, name),
                             .kind = Body::kind,
                             .node = place.node.name,
                             .parent = place.parent};
  const typename Home::Make make = [... arguments = std::move(arguments)](Home& shell) mutable {
    return std::make_unique<Body>(shell, std::move(arguments)...);
  };
  // The actor must be listed before it can end, so it starts with its first message.
  auto actor = place.node.system.template spawn<Home, caf::lazy_init>(&place.node, identity, make);
  place.node.directory.add(identity, actor);
  Mailbox(caf::actor_cast<caf::strong_actor_ptr>(actor)).post([] {});
  return actor;
}

}  // namespace drover
