// The actor around ShipperState and SpoolReader.
#include "actors/streams/shipper/shipper_state.hpp"
#include "actors/streams/spool/spool_reader.hpp"
#include "actors/streams/stream_actors.hpp"

namespace drover {
namespace {

class LogShipper : public Actor<LogShipperActor> {
 public:
  static constexpr auto kind = "log-shipper";

  LogShipper(Self self, AttemptName attempt, fs::path spool, std::uint64_t spool_limit,
             LogTuning tuning)
      : Actor(self),
        attempt_(std::move(attempt)),
        folder_(std::move(spool)),
        spool_limit_(spool_limit),
        spool_(std::make_shared<SpoolReader>(folder_)),
        state_(spool_limit, tuning) {
    every(ShipperState::tick_interval, [this] {
      state_.tick(now());
      advance();
    });
  }

  /// Closing a deleted file frees its blocks, which is work for the disk.
  ~LogShipper() override {
    node().io.post([spool = std::move(spool_)]() mutable { spool.reset(); });
  }

  Behavior behavior() override {
    return handlers(
        [this](const ShipTo& destination) {
          writer_ = destination.writer;
          state_.connect(static_cast<bool>(writer_));
          advance();
        },
        [this](SpoolGrew) {
          state_.spool_grew();
          advance();
        },
        [this](ResumeLog resume) { hear(resume); }, [this](const LogAck& ack) { hear(ack); });
  }

 private:
  template <class Message>
  void hear(const Message& message) {
    if (writer_ && sender<LogWriterActor>() == writer_) {
      state_.receive(message, now());
      advance();
    }
  }

  void advance() {
    for (auto& message : state_.next_messages(now())) {
      std::visit([this](auto& content) { send(writer_, std::move(content)); }, message);
    }
    if (const auto order = state_.next_order(now())) {
      offload(
          node().io, [spool = spool_, order] { return spool->perform(*order); },
          [this](Result<SpoolReport> report) {
            state_.order_ended(std::move(report));
            advance();
          });
    }
  }

  std::string doing() const override {
    const auto& progress = state_.progress();
    if (!progress.trouble.empty()) {
      return "retrying: " + progress.trouble;
    }
    if (state_.phase() != ShipperState::Phase::streaming) {
      return writer_ ? "asking the writer where to resume" : "waiting for the master";
    }
    return progress.acknowledged.written < progress.end ? "shipping" : "waiting for output";
  }

  nlohmann::json state() const override {
    const auto& progress = state_.progress();
    const LogAck& ack = progress.acknowledged;
    return {{"job", attempt_.job},
            {"build", attempt_.number},
            {"spool", folder_.string()},
            {"spool_bytes", progress.end - progress.first},
            {"spool_limit", spool_limit_},
            {"printed_bytes", to_number(progress.end)},
            {"sent_bytes", to_number(progress.sent)},
            {"written_bytes", to_number(ack.written)},
            {"durable_bytes", to_number(ack.durable)},
            {"window_bytes", ack.credit - ack.written},
            {"wire_bytes", progress.wire_bytes},
            {"compressing", state_.is_packing()}};
  }

  const AttemptName attempt_;
  const fs::path folder_;
  const std::uint64_t spool_limit_;
  std::shared_ptr<SpoolReader> spool_;
  ShipperState state_;
  LogWriterActor writer_;
};

class ArtifactShipper : public LogShipper {
 public:
  static constexpr auto kind = "artifact-shipper";
  /// Every log on the connection may have to wait behind what is in flight.
  static constexpr LogTuning tuning{.chunk_size = 256 * kibibyte, .wire_bytes_in_flight = mebibyte};
  using LogShipper::LogShipper;
};

class ReportShipper : public ArtifactShipper {
 public:
  static constexpr auto kind = "report-shipper";
  using ArtifactShipper::ArtifactShipper;
};

}  // namespace

LogShipperActor spawn_shipper(const Place& place, StreamKind stream, const AttemptName& attempt,
                              fs::path spool, std::uint64_t spool_limit) {
  switch (stream) {
    case StreamKind::log:
      break;
    case StreamKind::artifacts:
      return spawn<ArtifactShipper>(place, attempt.text(), attempt, std::move(spool), spool_limit,
                                    ArtifactShipper::tuning);
    case StreamKind::report:
      return spawn<ReportShipper>(place, attempt.text(), attempt, std::move(spool), spool_limit,
                                  ReportShipper::tuning);
  }
  return spawn<LogShipper>(place, attempt.text(), attempt, std::move(spool), spool_limit,
                           LogTuning{});
}

}  // namespace drover
