#include "actors/node/blocking_call.hpp"

namespace drover {
namespace {

class Bounce final : public caf::attachable {
 public:
  Bounce(const ExitWatch* owner, caf::strong_actor_ptr caller, caf::message_id answer)
      : owner_(owner), caller_(std::move(caller)), answer_(answer) {}

  /// An answer that was sent before the end is ahead of this one, and counts.
  void actor_exited(const caf::error& /*reason*/, caf::execution_unit* host) override {
    caller_->get()->eq_impl(answer_, nullptr, host,
                            caf::make_error(caf::sec::request_receiver_down));
  }

  bool matches(const token& what) override { return what.ptr == owner_; }

 private:
  const ExitWatch* owner_;
  caf::strong_actor_ptr caller_;
  caf::message_id answer_;
};

}  // namespace

ExitWatch::ExitWatch(caf::strong_actor_ptr receiver, caf::strong_actor_ptr caller,
                     caf::message_id answer)
    : receiver_(std::move(receiver)) {
  receiver_->get()->attach(std::make_unique<Bounce>(this, std::move(caller), answer));
}

ExitWatch::~ExitWatch() { receiver_->get()->detach({caf::attachable::token::anonymous, this}); }

}  // namespace drover
