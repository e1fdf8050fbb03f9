// The shell of both class actors: it passes each message to a plain object on a strand, and passes
// on what that sends.
#pragma once

#include "actors/classes/strand.hpp"
#include "actors/node/actor.hpp"

namespace drover {

/// An actor whose work is done by `Subject`, which blocks. It sends `Outgoing` to a `Peer`.
template <class Interface, class Subject, class Peer, class Outgoing>
class StrandActor : public Actor<Interface> {
 public:
  ~StrandActor() override { strand_->close(); }

 protected:
  explicit StrandActor(typename Actor<Interface>::Self self)
      : Actor<Interface>(self),
        strand_(
            std::make_shared<Strand>(this->node().io, [home = this->mailbox()](const Error& error) {
              home.post([error] { throw Error(error); });
            })) {}

  void start(const std::shared_ptr<Subject>& subject) {
    subject_ = subject.get();
    strand_->open(subject, [this, subject = subject_, home = this->mailbox()] {
      home.post([this, summary = subject->summary()] { summary_ = summary; });
    });
  }

  template <class Task>
  void on_strand(Task task) {
    strand_->post([subject = subject_, task = std::move(task)] { task(*subject); });
  }

  template <class Message>
  auto passing_on() {
    return [this](Message& message) {
      on_strand([message = std::move(message)](Subject& subject) { subject.receive(message); });
    };
  }

  /// Takes effect in order with the subject's messages, so that none meant for an old peer reaches
  /// the new one.
  void change_peer(Peer peer) {
    strand_->post(
        [this, peer, home = this->mailbox()] { home.post([this, peer] { peer_ = peer; }); });
  }

  std::function<void(Outgoing)> outlet() {
    return [this, home = this->mailbox()](Outgoing outgoing) {
      home.post([this, outgoing = std::move(outgoing)]() mutable {
        std::visit([this](auto& message) { this->send(peer_, std::move(message)); }, outgoing);
      });
    };
  }

  const std::shared_ptr<Strand> strand_;
  Peer peer_;
  typename Subject::Summary summary_;

 private:
  Subject* subject_ = nullptr;
};

}  // namespace drover
