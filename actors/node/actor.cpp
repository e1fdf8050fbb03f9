#include "actors/node/actor.hpp"

#include "actors/node/function_actor.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {

/// Carries a callback through an actor's mailbox.
struct Task {
  std::function<void()> run;
};

namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_backoff = 100ms;
constexpr Duration longest_backoff = 10s;
/// A child that lived this long is restarted at once.
constexpr Duration healthy_life = 30s;

caf::mailbox_element_ptr envelope(std::function<void()> task) {
  return caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, Task{std::move(task)});
}

bool is_crash(const caf::error& reason) {
  return reason && reason != caf::exit_reason::normal && reason != caf::exit_reason::user_shutdown;
}

}  // namespace

void Mailbox::post(std::function<void()> task) const {
  actor_->get()->enqueue(envelope(std::move(task)), nullptr);
}

void prepare_shell(caf::scheduled_actor& shell) {
  shell.set_default_handler([](caf::scheduled_actor*, caf::message_view& message) {
    if (auto& content = message.content(); content.match_elements<Task>()) {
      content.get_as<Task>(0).run();
    }
    return caf::result<caf::message>(caf::delegated<caf::message>{});
  });
  shell.set_error_handler([](caf::scheduled_actor*, caf::error&) {});
  shell.set_exception_handler([](caf::scheduled_actor*, std::exception_ptr& thrown) {
    const auto rethrown = result_of([&] { std::rethrow_exception(thrown); });
    return caf::make_error(caf::sec::runtime_error, std::string(rethrown.error().what()));
  });
}

void note_exit(Node& node, const std::string& id, caf::actor_id actor, const caf::error& reason) {
  std::string crash;
  if (is_crash(reason)) {
    const bool has_text = reason.context().match_elements<std::string>();
    crash = has_text ? reason.context().get_as<std::string>(0) : node.system.render(reason);
    report_error("{} crashed: {}", id, crash);
  }
  node.directory.remove(id, actor, crash);
}

ActorBase::ActorBase(caf::scheduled_actor& shell, Node& node, const Vitals& vitals)
    : shell_(shell), node_(node), vitals_(vitals) {
  shell_.set_down_handler(
      [this](caf::scheduled_actor*, caf::down_msg& down) { on_child_down(down); });
}

void supervise_root(Node& node, std::function<AnyActor()> start) {
  const AnyActor first = start();
  spawn_function(node.system,
                 [start = std::move(start), first](caf::event_based_actor* self) -> caf::behavior {
                   self->set_down_handler([self](const caf::down_msg& down) {
                     if (is_crash(down.reason)) {
                       self->delayed_send(self, 1s, caf::spawn_atom::value);
                     } else {
                       self->quit();
                     }
                   });
                   self->monitor(first);
                   return {[self, start](caf::spawn_atom) { self->monitor(start()); }};
                 });
}

ActorBase::~ActorBase() { stop_children(); }

void ActorBase::stop_children() {
  ++generation_;
  for (const auto& [address, child] : std::exchange(children_, {})) {
    stop(caf::actor_cast<caf::actor>(child.actor));
  }
}

ActorStatus ActorBase::status() const {
  ActorStatus status = vitals_.status;
  const ActorStatus listed = node_.directory.entry(status.id).status;
  status.restarts = listed.restarts;
  status.last_crash = listed.last_crash;
  status.mailbox = std::max(vitals_.enqueued.load(), status.messages) - status.messages;
  status.doing = doing();
  status.state = state().dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return status;
}

void ActorBase::after(Duration delay, std::function<void()> task) {
  shell_.clock().schedule_message(now() + delay, shell_.ctrl(), envelope(std::move(task)));
}

void ActorBase::every(Duration interval, const std::function<void()>& task) {
  after(interval, [this, interval, task] {
    every(interval, task);
    task();
  });
}

void ActorBase::adopt(Child child) {
  child.actor = child.start();
  if (!child.actor) {
    return;
  }
  child.started = now();
  shell_.monitor(child.actor);
  const caf::actor_addr address = child.actor->address();
  children_.emplace(address, std::move(child));
}

void ActorBase::on_child_down(const caf::down_msg& down) {
  auto entry = children_.extract(down.source);
  if (!entry) {
    return;
  }
  Child& child = entry.mapped();
  const bool crashed = is_crash(down.reason);
  const std::uint64_t generation = generation_;
  if (child.gone) {
    child.gone(crashed);
  }
  if (crashed) {
    const Duration delay = now() - child.started >= healthy_life ? Duration{} : child.backoff;
    child.backoff = std::clamp(2 * delay, shortest_backoff, longest_backoff);
    after(delay, [this, child, generation] {
      if (generation == generation_) {
        adopt(child);
      }
    });
  }
}

}  // namespace drover
