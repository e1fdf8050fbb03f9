// The outbox actor sends what the store has for each destination: in order, one at a time, and
// until it is taken. No destination waits for another. An entry is deleted after it has gone, so a
// crash between the two sends it twice.
#include <fmt/format.h>

#include "actors/master/master_actors.hpp"
#include "actors/master/outbox/delivery.hpp"
#include "actors/master/store/changes.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/meters.hpp"
#include "messages/outbox_actors.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_retry_delay = 1s;
constexpr Duration longest_retry_delay = 5min;
constexpr Duration longest_asked_wait = 2h;
/// For how long a destination that has refused its latest entry is shown.
constexpr Duration refusal_memory = 1h;

struct Try {
  std::optional<OutboxEntry> entry;  ///< Unset if none was waiting.
  Delivery delivery;
};

class Outbox : public StoreClient<OutboxActor> {
 public:
  static constexpr auto kind = "outbox";

  Outbox(Self self, Core core) : StoreClient(self), core_(std::move(core)) {
    offload(
        node().io,
        [context = core_.context] { return context->database.read(store::ListDestinations{}); },
        [this](const Result<std::vector<DestinationView>>& waiting) {
          for (const DestinationView& view : waiting.value()) {
            wake(view.destination);
          }
        });
    every(refusal_memory, [this] {
      std::erase_if(lines_, [this](const auto& entry) {
        return entry.second.state == Line::State::idle &&
               now() - entry.second.troubled_at >= refusal_memory;
      });
    });
  }

  ~Outbox() override {
    stop_->raise();
    for (auto& [destination, line] : lines_) {
      if (line.connection) {
        node().outside.post([connection = std::move(line.connection)] {});  // Closing it may block.
      }
    }
  }

  Behavior behavior() override {
    return handlers([this](const StoreNews& news) { wake(news.subject); },
                    [this](const DropEntries& request) { return drop(request.destination); },
                    [this](GetTroubles) { return troubles(); });
  }

 private:
  struct Line {
    enum class State : std::uint8_t { idle, sending, resting };

    State state = State::idle;
    bool has_news = false;
    std::uint64_t last_done = 0;
    Duration delay{};
    Lifetime rest;
    std::string trouble;
    Time troubled_at;
    std::shared_ptr<std::optional<Curl>> connection;
  };

  void wake(const std::string& destination) {
    Line& line = lines_[destination];
    line.has_news = true;
    if (line.state == Line::State::idle) {
      send_next(destination);
    }
  }

  void send_next(const std::string& destination) {
    Line& line = lines_[destination];
    line.state = Line::State::sending;
    line.has_news = false;
    line.connection = line.connection ? line.connection : std::make_shared<std::optional<Curl>>();
    offload(
        node().outside,
        [context = core_.context, next = store::FindOutboxEntry{destination, line.last_done},
         curl = line.connection, stop = stop_] {
          Try tried{context->database.read(next)};
          if (tried.entry) {
            context->require_lease();
            tried.delivery =
                deliver(*context, *tried.entry, *curl ? **curl : curl->emplace(), *stop);
          } else {
            curl->reset();  // Here, as closing it may block.
          }
          return tried;
        },
        [this, destination](const Result<Try>& tried) {
          if (!tried) {
            rest(destination, {tried.error().what()});
          } else if (tried.value().entry) {
            take(*tried.value().entry, tried.value().delivery);
          } else if (lines_[destination].has_news) {
            send_next(destination);
          } else {
            lines_[destination].state = Line::State::idle;
          }
        });
  }

  void take(const OutboxEntry& entry, const Delivery& delivery) {
    const bool is_sent = delivery.trouble.empty();
    if (!is_sent && std::chrono::abs(wall_clock() - entry.added_at) < delivery.patience) {
      meters().deliveries.add("failed");
      return rest(entry.destination, delivery);
    }
    meters().deliveries.add(is_sent ? "sent" : "dropped");
    note(entry.destination, is_sent ? "" : "one was given up: " + delivery.trouble);
    Line& line = lines_[entry.destination];
    line.last_done = entry.id;
    line.delay = {};
    insist(core_.store, store::DeleteOutboxEntries{entry.destination, entry.id}, [](Done) {});
    send_next(entry.destination);
  }

  void rest(const std::string& destination, const Delivery& failure) {
    note(destination, failure.trouble);
    Line& line = lines_[destination];
    line.state = Line::State::resting;
    line.delay = std::clamp(2 * line.delay, first_retry_delay, longest_retry_delay);
    after(std::clamp(failure.wait, line.delay, longest_asked_wait),
          line.rest.guard([this, destination] { send_next(destination); }));
  }

  void note(const std::string& destination, const std::string& trouble) {
    Line& line = lines_[destination];
    line.troubled_at = now();
    if (std::exchange(line.trouble, trouble).empty() && !trouble.empty()) {
      report_warning("cannot send {}: {}", destination, trouble);
    }
  }

  caf::typed_response_promise<Result<Done>> drop(const std::string& destination) {
    return carry_out(core_.store, store::DeleteOutboxEntries{destination},
                     [this, destination](Done) {
                       Line& line = lines_[destination];
                       line.trouble.clear();
                       line.delay = {};
                       if (line.state == Line::State::resting) {
                         line.rest.renew();
                         send_next(destination);
                       }
                     });
  }

  Troubles troubles() const {
    Troubles found;
    for (const auto& [destination, line] : lines_) {
      if (!line.trouble.empty() &&
          (line.state != Line::State::idle || now() - line.troubled_at < refusal_memory)) {
        found.by_destination[destination] = line.trouble;
      }
    }
    return found;
  }

  std::ptrdiff_t count_of(Line::State state) const {
    return std::ranges::count(lines_, state, [](const auto& entry) { return entry.second.state; });
  }

  std::string doing() const override {
    return count_of(Line::State::sending) > 0   ? "sending"
           : count_of(Line::State::resting) > 0 ? "waiting to try again"
                                                : "idle";
  }

  nlohmann::json state() const override {
    return {{"sending", count_of(Line::State::sending)}, {"stuck", count_of(Line::State::resting)}};
  }

  Core core_;
  std::shared_ptr<StopSignal> stop_ = std::make_shared<StopSignal>();
  std::map<std::string, Line> lines_;
};

}  // namespace

AnyActor spawn_outbox(const Place& place, const Core& core) {
  return spawn<Outbox>(place, "", core);
}

}  // namespace drover
