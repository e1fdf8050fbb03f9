// The actor around WriterState and LogFiles, and those who wait for the log.
#include <deque>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/meters.hpp"
#include "actors/streams/artifacts/format.hpp"
#include "actors/streams/reports/format.hpp"
#include "actors/streams/stream_actors.hpp"
#include "actors/streams/writer/log_files.hpp"
#include "actors/streams/writer/writer_state.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_wait = 5s;
constexpr std::size_t follower_limit = 10'000;
constexpr Duration staging_check_interval = 1s;

ByteOffset with_slack(std::uint64_t limit) {
  return ByteOffset{std::min(limit, UINT64_MAX - log_limit_slack) + log_limit_slack};
}

class LogWriter : public Actor<LogWriterActor> {
 public:
  static constexpr auto kind = "log-writer";

  LogWriter(Self self, std::shared_ptr<LogStore> store, AttemptName attempt, LogPolicy policy,
            std::uint64_t limit, StreamKind stream, bool is_new)
      : Actor(self),
        store_(std::move(store)),
        attempt_(std::move(attempt)),
        stream_(stream),
        files_(std::make_shared<LogFiles>(store_, attempt_, stream, is_new)),
        state_(policy, with_slack(limit), store_->window_quota(stream)) {
    advance();
  }

  /// Closing the files is work for the disk.
  ~LogWriter() override {
    meters().unsynced_log_bytes -= metered_lag_;
    node().io.post([files = std::move(files_)]() mutable { files.reset(); });
  }

  Behavior behavior() override {
    return handlers([this](GetLog) { return state_.status(); },
                    [this](AwaitLog request) { return follow(request.offset); },
                    [this](SealLog request) {
                      auto answer = sealers_.emplace_back(promise<LogStatus>());
                      if (!state_.is_sealed()) {
                        state_.seal(request.size);
                      }
                      advance();
                      return answer;
                    },
                    [this](SyncLogNow) {
                      state_.sync_now();
                      advance();
                    },
                    [this](OpenLog open) {
                      shipper_ = sender<LogShipperActor>();
                      hear(open);
                    },
                    [this](LogChunk& chunk) { hear(std::move(chunk)); },
                    [this](FlushLog flush) { hear(flush); });
  }

 private:
  struct Follower {
    ByteOffset offset{};
    Time deadline;
    caf::typed_response_promise<LogExtent> answer;
  };
  struct Syncing {
    Time began;
    std::size_t calls_left = 0;
    Result<Done> outcome;
  };

  bool is_log() const { return stream_ == StreamKind::log; }

  template <class Message>
  void hear(Message message) {
    state_.receive(std::move(message));
    advance();
  }

  void advance() {
    const Time time = now();
    if (auto order = state_.next_order(time)) {
      write(std::move(*order));
    }
    if (state_.begin_sync(time)) {
      store_->is_remote() ? upload() : may_hand_over_tail() ? hand_over_tail() : sync();
    }
    for (const auto& message : state_.next_messages(time)) {
      std::visit([this](const auto& content) { send(shipper_, content); }, message);
    }
    answer_waiters(time);
    report_changes();
    if (is_log()) {
      update_meters();
    }
    if (const auto deadline = state_.next_deadline(time)) {
      wake_at(*deadline);
    }
    if (!followers_.empty()) {
      wake_at(followers_.front().deadline);
    }
  }

  void write(WriteOrder order) {
    // Many staged logs may end at once, and the lines of the others must not wait for the copying.
    const bool is_long = order.kind == WriteOrder::Kind::copy_home ||
                         (order.kind == WriteOrder::Kind::open && store_->is_remote());
    Executor& threads = is_long ? node().syncs : node().io;
    offload(
        threads, [files = files_, order = std::move(order)] { return files->perform(order); },
        [this](const Result<WriteReport>& report) {
          state_.order_ended(report, now());
          advance();
        });
  }

  /// A durable log's followers may see only what is synced.
  bool may_hand_over_tail() const {
    return is_log() && state_.status().policy != LogPolicy::durable && state_.is_syncing_tail() &&
           store_->aids().is_slow();
  }

  void hand_over_tail() {
    offload(
        node().syncs,
        [files = files_, from = state_.status().durable, size = state_.written()] {
          return files->hand_over_tail(from, size);
        },
        [this](const Result<bool>& is_taken) {
          if (is_taken && !is_taken.value()) {
            return sync();
          }
          is_taken ? state_.tail_handed_over() : state_.sync_ended(is_taken.error(), now());
          advance();
        });
  }

  void upload() {
    syncing_ = {.began = now(), .calls_left = 1};
    offload(
        node().syncs,
        [files = files_, from = state_.status().durable, to = state_.written()] {
          files->upload(from, to);
        },
        [this](const Result<Done>& outcome) {
          if (outcome) {
            return sync_call_ended(outcome);
          }
          state_.upload_failed(outcome.error(), now());
          advance();
        });
  }

  void sync() {
    const auto calls = files_->syncs();
    syncing_ = {.began = now(), .calls_left = calls.size()};
    for (const auto& call : calls) {
      offload(
          node().syncs,
          [kept_open = files_, call, is_log = is_log()] {
            const auto running = is_log ? meters().log_syncs.running() : nullptr;
            call();
          },
          [this](const Result<Done>& outcome) { sync_call_ended(outcome); });
    }
  }

  void sync_call_ended(const Result<Done>& outcome) {
    if (!outcome) {
      syncing_.outcome = outcome;
    }
    if (--syncing_.calls_left == 0) {
      ++sync_count_;
      if (is_log()) {
        meters().log_syncs.add(now() - syncing_.began);
      }
      last_sync_ = std::chrono::duration_cast<Duration>(now() - syncing_.began);
      slowest_sync_ = std::max(slowest_sync_, last_sync_);
      state_.sync_ended(syncing_.outcome, now());
      advance();
    }
  }

  caf::typed_response_promise<LogExtent> follow(ByteOffset offset) {
    auto answer = promise<LogExtent>();
    if (offset < state_.readable()) {
      answer.deliver(extent());
    } else {
      followers_.push_back({offset, now() + longest_wait, answer});
    }
    if (now() >= next_staging_check_) {
      next_staging_check_ = now() + staging_check_interval;
      state_.check_staging();
    }
    advance();
    return answer;
  }

  void answer_waiters(Time time) {
    const bool is_sealed = state_.is_sealed();
    const ByteOffset readable = state_.readable();
    if ((std::exchange(announced_, readable) != readable || is_sealed) && !followers_.empty()) {
      const LogExtent current = extent();
      for (Follower& follower : std::exchange(followers_, {})) {
        if (is_sealed || follower.offset < readable) {
          follower.answer.deliver(current);
        } else {
          followers_.push_back(std::move(follower));
        }
      }
    }
    while (followers_.size() > follower_limit ||
           (!followers_.empty() && followers_.front().deadline <= time)) {
      followers_.front().answer.deliver(extent());
      followers_.pop_front();
    }
    if (is_sealed) {
      for (auto& sealer : std::exchange(sealers_, {})) {
        sealer.deliver(state_.status());
      }
    }
  }

  void wake_at(Time deadline) {
    if (alarm_ && *alarm_ <= deadline) {
      return;
    }
    alarm_ = deadline;
    after(std::chrono::ceil<Duration>(deadline - now()), [this, deadline] {
      if (alarm_ == deadline) {
        alarm_.reset();
        advance();
      }
    });
  }

  void report_changes() {
    const LogStatus status = state_.status();
    if (!status.trouble.empty() && status.trouble != reported_trouble_) {
      report_warning("the {} of {} is held up: {}",
                     stream_ == StreamKind::artifacts ? "artifact archive" : name_of(stream_),
                     attempt_.text(), status.trouble);
    }
    reported_trouble_ = status.trouble;
    if (!state_.staging_fault().empty() && !std::exchange(has_reported_move_, true)) {
      report_warning("the log of {} moves from staged to batched: {}", attempt_.text(),
                     state_.staging_fault());
    }
  }

  void update_meters() {
    const ByteOffset written = state_.written();
    const ByteOffset durable = std::min(state_.status().durable, written);
    // What is durable at first sight was written, and counted, before a restart.
    const ByteOffset counted = metered_end_ == ByteOffset{} ? durable : metered_end_;
    metered_end_ = std::max(counted, written);
    meters().log_bytes += metered_end_ - counted;
    meters().unsynced_log_bytes +=
        (written - durable) - std::exchange(metered_lag_, written - durable);
  }

  LogExtent extent() const {
    const auto file =
        state_.is_staged() ? store_->staged_file_of(attempt_) : store_->file_of(attempt_, stream_);
    return {file.string(), state_.readable(), state_.is_sealed()};
  }

  std::string doing() const override {
    if (state_.is_sealed()) {
      return "sealed";
    }
    if (const std::string trouble = state_.status().trouble; !trouble.empty()) {
      return "held up: " + trouble;
    }
    if (state_.is_syncing()) {
      return "syncing";
    }
    if (!shipper_ && sealers_.empty()) {
      return "waiting for the agent";
    }
    return sealers_.empty() ? "receiving" : "sealing";
  }

  nlohmann::json state() const override {
    const LogStatus status = state_.status();
    return {{"job", attempt_.job},
            {"build", attempt_.number},
            {"stage", attempt_.stage},
            {"policy", name_of(status.policy)},
            {"file", extent().file},
            {"written_bytes", to_number(state_.written())},
            {"durable_bytes", to_number(status.durable)},
            {"syncs", sync_count_},
            {"last_sync_ms", last_sync_.count()},
            {"slowest_sync_ms", slowest_sync_.count()},
            {"followers", followers_.size()},
            {"malformed_chunks", state_.malformed_chunks()},
            {"staging_fault", state_.staging_fault()},
            {"trouble", status.trouble}};
  }

  const std::shared_ptr<LogStore> store_;
  const AttemptName attempt_;
  const StreamKind stream_;
  std::shared_ptr<LogFiles> files_;
  WriterState state_;
  LogShipperActor shipper_;
  std::optional<Time> alarm_;

  std::deque<Follower> followers_;  ///< By deadline.
  std::vector<caf::typed_response_promise<LogStatus>> sealers_;
  ByteOffset announced_{};
  Time next_staging_check_;

  Syncing syncing_;
  std::uint64_t sync_count_ = 0;
  Duration last_sync_{};
  Duration slowest_sync_{};
  ByteOffset metered_end_{};
  std::uint64_t metered_lag_ = 0;
  std::string reported_trouble_;
  bool has_reported_move_ = false;
};

class ArtifactWriter : public LogWriter {
 public:
  static constexpr auto kind = "artifact-writer";
  using LogWriter::LogWriter;
};

class TestReportWriter : public LogWriter {
 public:
  static constexpr auto kind = "report-writer";
  using LogWriter::LogWriter;
};

}  // namespace

LogWriterActor spawn_writer(const Place& place, StreamKind stream, std::shared_ptr<LogStore> store,
                            const AttemptName& attempt, LogPolicy policy, std::uint64_t limit,
                            bool is_new) {
  switch (stream) {
    case StreamKind::log:
      break;
    case StreamKind::artifacts:
      return spawn<ArtifactWriter>(place, attempt.text(), std::move(store), attempt,
                                   LogPolicy::batched, archive::size_limit, stream, is_new);
    case StreamKind::report:
      return spawn<TestReportWriter>(place, attempt.text(), std::move(store), attempt,
                                     LogPolicy::batched, test_report::size_limit, stream, is_new);
  }
  return spawn<LogWriter>(place, attempt.text(), std::move(store), attempt, policy, limit, stream,
                          is_new);
}

}  // namespace drover
