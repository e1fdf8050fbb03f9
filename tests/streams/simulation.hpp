// One build's log from keeper to master, on one thread and two fake disks. The real spool, states
// and files run; a seed picks the sizes, the order of events and the faults. After every step it
// checks the log's promises, and once the faults end the log must be sealed.
#pragma once

#include <deque>

#include "actors/streams/shipper/shipper_state.hpp"
#include "actors/streams/spool/spool_reader.hpp"
#include "actors/streams/spool/spool_writer.hpp"
#include "actors/streams/writer/log_files.hpp"
#include "actors/streams/writer/writer_state.hpp"
#include "tests/streams/fake_disk.hpp"

namespace drover::test {

class Simulation {
 public:
  /// How often each kind of event happened, over all runs.
  using Tally = std::map<std::string_view, int>;

  Simulation(std::uint64_t seed, Tally& tally);

  /// Throws at the first broken promise.
  void run();

 private:
  /// An actor's life. What it left in a pool still runs, but the answer goes nowhere.
  struct Writer {
    WriterState state;
    std::shared_ptr<LogFiles> files;
    std::size_t syncs_left = 0;
    Result<Done> sync_outcome;
  };
  struct Shipper {
    ShipperState state;
    std::shared_ptr<SpoolReader> spool;
    SteadyTime next_tick;
  };
  /// Blocking work, which returns its answer to be delivered in a later step.
  using Task = std::function<std::function<void()>()>;

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  void step();
  void print();
  void run_task(std::vector<Task>& tasks);
  void pass_time();
  void advance_writer();
  void advance_shipper();
  void inject_fault();

  void start_master();
  void kill_master();
  void start_writer();
  void start_shipper();
  void reconnect();
  void lose_agent();

  void check();
  void check_sealed();
  void check_marks();
  bool is_true_up_to(const std::string* file, ByteOffset end) const;

  std::mt19937_64 random_;
  Tally& tally_;
  FakeDisk master_disk_;
  FakeDisk agent_disk_;
  const AttemptName build_{"job", 1};
  std::string truth_;
  LogPolicy policy_;
  LogTuning tuning_;
  std::uint64_t spool_limit_;
  std::uint64_t staging_quota_;
  Quota windows_;
  SteadyTime now_;
  bool are_faults_on_ = true;

  std::optional<SpoolWriter> keeper_;
  std::shared_ptr<LogStore> store_;
  std::shared_ptr<Writer> writer_;
  std::shared_ptr<Shipper> shipper_;
  std::vector<Task> master_tasks_;
  std::vector<Task> agent_tasks_;
  std::deque<ShipperState::Message> to_master_;
  std::deque<WriterState::Message> to_agent_;

  std::map<ByteOffset, Duration> printed_at_;
  std::optional<ByteOffset> seal_size_;
  ByteOffset promised_{};  ///< The most that any writer has called durable.
  bool was_agent_lost_ = false;
};

}  // namespace drover::test
