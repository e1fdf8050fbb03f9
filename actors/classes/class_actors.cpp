// Both actors are shells: they pass each message to a plain object on a strand, and pass on what
// that sends.
#include "actors/classes/class_actors.hpp"

#include "actors/classes/class_cache.hpp"
#include "actors/classes/prefetcher.hpp"
#include "actors/classes/strand.hpp"

namespace drover {
namespace {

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

class Prefetch : public StrandActor<PrefetchActor, Prefetcher, ClassCacheActor, FromPrefetch> {
 public:
  static constexpr auto kind = "prefetch";

  Prefetch(Self self, std::shared_ptr<JarStore> jars, PrefetchMode mode)
      : StrandActor(self), jars_(std::move(jars)), mode_(mode) {
    const auto later = [strand = strand_](std::function<void()> task) {
      strand->post(std::move(task));
    };
    start(std::make_shared<Prefetcher>(jars_, mode, Prefetcher::Outlets{outlet(), later}));
  }

  Behavior behavior() override {
    return handlers(
        [this](GrantJars& message) {
          on_strand([message = std::move(message)](Prefetcher& prefetcher) {
            prefetcher.grant(message.build, message.class_paths, message.mains);
          });
        },
        [this](RevokeJars message) {
          on_strand([message](Prefetcher& prefetcher) { prefetcher.revoke(message.build); });
        },
        [this](CacheGone) {
          change_peer({});
          on_strand([](Prefetcher& prefetcher) { prefetcher.disconnect(); });
        },
        [this](CacheHolds& message) {
          change_peer(sender<ClassCacheActor>());
          passing_on<CacheHolds>()(message);
        },
        passing_on<JarDropped>(), passing_on<WantBytes>(), passing_on<WantJar>(),
        passing_on<BytesStored>());
  }

 private:
  std::string doing() const override {
    if (!summary_.connected) {
      return "waiting for the agent's cache";
    }
    return summary_.queued_spans > 0 || summary_.bytes_in_flight > 0 ? "sending jars" : "idle";
  }

  nlohmann::json state() const override {
    return {{"mode", names(mode_)[static_cast<std::size_t>(mode_)]},
            {"builds", summary_.builds},
            {"requests", summary_.requests},
            {"queued_spans", summary_.queued_spans},
            {"bytes_sent", summary_.bytes_sent},
            {"bytes_in_flight", summary_.bytes_in_flight},
            {"background_window", summary_.background_window},
            {"jars_analysed", jars_->analyses_made()}};
  }

  std::shared_ptr<JarStore> jars_;
  PrefetchMode mode_;
};

class Cache : public StrandActor<ClassCacheActor, ClassCache, PrefetchActor, FromCache> {
 public:
  static constexpr auto kind = "class-cache";

  Cache(Self self, const fs::path& folder, std::uint64_t limit) : StrandActor(self), limit_(limit) {
    start(std::make_shared<ClassCache>(
        folder, ClassCache::Outlets{outlet(), strand_, node().syncs, node().watcher}));
    on_strand([](ClassCache& cache) { cache.load(); });
  }

  Behavior behavior() override {
    return handlers(
        [this](const FetchFrom& message) {
          change_peer(message.prefetch);
          on_strand([](ClassCache& cache) { cache.introduce(); });
        },
        [this](HoldJars& message) {
          on_strand([message = std::move(message)](ClassCache& cache) {
            cache.hold(message.build, message.class_paths);
          });
        },
        [this](ReleaseJars message) {
          std::erase_if(launches_,
                        [&](const auto& entry) { return entry.first.first == message.build; });
          on_strand([message](ClassCache& cache) { cache.release(message.build); });
        },
        [this](PrepareJava& request) { return prepare(std::move(request)); },
        [this](FinishJava& request) { return finish(std::move(request)); },
        passing_on<JarOutline>(), passing_on<JarBytes>(), passing_on<JarUnavailable>());
  }

 private:
  /// Promises stay with the actor, and the strand knows them by ticket.
  using Ticket = std::pair<BuildId, std::uint64_t>;
  template <class Response>
  using Promises = std::map<Ticket, caf::typed_response_promise<Response>>;

  template <class Response>
  auto keeping(Promises<Response>& promises, Ticket ticket) {
    return [&promises, ticket, home = mailbox()](Response response) {
      home.post([&promises, ticket, response = std::move(response)] {
        if (auto entry = promises.extract(ticket)) {
          entry.mapped().deliver(response);
        }
      });
    };
  }

  caf::typed_response_promise<Result<JavaLaunch>> prepare(PrepareJava request) {
    const Ticket ticket{request.build, ++last_ticket_};
    on_strand(
        [request = std::move(request), answer = keeping(launches_, ticket)](ClassCache& cache) {
          cache.prepare(request.build, request.folder, request.step, request.environment, answer);
        });
    return launches_[ticket] = promise<Result<JavaLaunch>>();
  }

  caf::typed_response_promise<ClassTraffic> finish(FinishJava request) {
    const Ticket ticket{request.build, ++last_ticket_};
    on_strand([request = std::move(request), answer = keeping(figures_, ticket)](
                  ClassCache& cache) { answer(cache.finish(request.build, request.folder)); });
    return figures_[ticket] = promise<ClassTraffic>();
  }

  std::string doing() const override {
    if (summary_.waiting_steps > 0) {
      return peer_ ? "fetching classes" : "waiting for the master";
    }
    return "idle";
  }

  nlohmann::json state() const override {
    return {{"whole_jars", summary_.whole_jars},
            {"partial_jars", summary_.partial_jars},
            {"bytes", summary_.bytes},
            {"limit", limit_},
            {"builds", summary_.builds},
            {"waiting_steps", summary_.waiting_steps},
            {"waits", summary_.waits}};
  }

  std::uint64_t limit_;
  std::uint64_t last_ticket_ = 0;
  Promises<Result<JavaLaunch>> launches_;
  Promises<ClassTraffic> figures_;
};

}  // namespace

PrefetchActor spawn_prefetch(const Place& place, const std::string& agent,
                             std::shared_ptr<JarStore> jars, PrefetchMode mode) {
  return spawn<Prefetch>(place, agent, std::move(jars), mode);
}

ClassCacheActor spawn_class_cache(const Place& place, fs::path folder, std::uint64_t limit) {
  return spawn<Cache>(place, "", std::move(folder), limit);
}

}  // namespace drover
