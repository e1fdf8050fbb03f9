#include "tests/streams/simulation.hpp"

#include "actors/streams/spool/spool_format.hpp"

namespace drover::test {
namespace {

constexpr int steps_with_faults = 500;
constexpr int step_limit = 100'000;
constexpr auto spool_folder = "/home/spool";
constexpr auto home_file = "/home/builds/job/1.log";

void require(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(promise);
  }
}

struct AtOnce final : Executor {
  void post(std::function<void()> task) override { task(); }
} at_once;

}  // namespace

Simulation::Simulation(std::uint64_t seed, Tally& tally)
    : random_(seed),
      tally_(tally),
      master_disk_(random_()),
      agent_disk_(random_()),
      truth_(1 + below(1500), '\0'),
      policy_(static_cast<LogPolicy>(below(3))),
      tuning_{.chunk_size = 50 + below(200),
              .least_window = 50 + below(200),
              .extra_window = below(500),
              .chunks_in_flight = 1 + below(8),
              .batch_size = 100 + below(1000),
              .copy_size = 100 + below(500)},
      spool_limit_(below(2) == 0 ? 200 + below(1000) : 4000),
      staging_quota_(below(3000)),
      windows_(below(600)) {
  for (char& byte : truth_) {
    byte = static_cast<char>(random_());
  }
  keeper_.emplace(spool_folder, spool_limit_, agent_disk_);
  start_shipper();
  start_master();

  const std::uint64_t rarity = 10 + below(100);
  master_disk_.fails = [this, rarity](FakeDisk::Call call, const std::string&) {
    const bool is_sync = call == FakeDisk::Call::sync;
    const bool fails = are_faults_on_ && below(is_sync ? 5 : rarity) == 0;
    tally_[is_sync ? "failed sync" : "failed call"] += fails ? 1 : 0;
    return fails;
  };
  agent_disk_.fails = [this, rarity](FakeDisk::Call, const std::string&) {
    return are_faults_on_ && below(2 * rarity) == 0;
  };
}

void Simulation::run() {
  const std::uint64_t rarity = 10 + below(100);
  for (int count = 0; are_faults_on_ || !writer_->state.is_sealed(); ++count) {
    require(count < step_limit, "the log is sealed once the faults end");
    // Faults go on past the seal, as they may before its build is committed.
    are_faults_on_ = count < steps_with_faults;
    if (are_faults_on_ && below(rarity) == 0) {
      inject_fault();
    } else {
      step();
    }
    advance_writer();
    advance_shipper();
    check();
  }
  check_marks();
  require(was_agent_lost_ || promised_ == ByteOffset{truth_.size()}, "the log is complete");
  kill_master();
  require(windows_.used() == 0, "a writer gives its window back");
}

void Simulation::step() {
  const auto deliver = [this](auto& messages, auto receive) {
    if (messages.empty()) {
      return;
    }
    std::visit(receive, messages.front());
    if (!are_faults_on_ || below(20) != 0) {  // Or else it comes again.
      messages.pop_front();
    }
  };
  switch (below(8)) {
    case 0:
      return print();
    case 1:
      return deliver(to_master_, [this](const auto& message) { writer_->state.receive(message); });
    case 2:
      return deliver(to_agent_,
                     [this](const auto& message) { shipper_->state.receive(message, now_); });
    case 3:
    case 4:
      return run_task(master_tasks_);
    case 5:
    case 6:
      return run_task(agent_tasks_);
    default:
      return pass_time();
  }
}

void Simulation::print() {
  if (!keeper_) {
    return;
  }
  const ByteOffset end = keeper_->end();
  const auto elapsed = std::chrono::duration_cast<Duration>(now_.time_since_epoch());
  printed_at_.try_emplace(end, elapsed);
  if (keeper_->append(std::string_view(truth_).substr(to_number(end), below(200)), elapsed) > 0) {
    shipper_->state.spool_grew();
    require(keeper_->end() - *spool::first_segment(agent_disk_, spool_folder) <= spool_limit_,
            "the spool stays within its limit");
  }
  if (keeper_->end() == ByteOffset{truth_.size()}) {
    keeper_.reset();
    seal_size_ = ByteOffset{truth_.size()};
  }
}

void Simulation::run_task(std::vector<Task>& tasks) {
  if (tasks.empty()) {
    return;
  }
  std::swap(tasks[below(tasks.size())], tasks.back());
  const Task task = std::move(tasks.back());
  tasks.pop_back();
  if (auto answer = task()) {
    tasks.emplace_back([answer = std::move(answer)] { return answer(), nullptr; });
  }
}

void Simulation::pass_time() {
  const bool is_quiet =
      master_tasks_.empty() && agent_tasks_.empty() && to_master_.empty() && to_agent_.empty();
  now_ += Duration(below(is_quiet ? 2000 : 40));
  if (shipper_ && now_ >= shipper_->next_tick) {
    shipper_->next_tick = now_ + ShipperState::tick_interval;
    shipper_->state.tick(now_);
  }
  if (seal_size_) {
    writer_->state.seal(*seal_size_);
  }
  if (below(10) == 0) {
    writer_->state.check_staging();
  }
}

void Simulation::advance_writer() {
  const std::weak_ptr<Writer> life = writer_;
  const auto files = writer_->files;
  if (auto order = writer_->state.next_order(now_)) {
    master_tasks_.emplace_back([=, this, order = std::move(*order)] {
      return [life, this, report = result_of([&] { return files->perform(order); })] {
        if (const auto writer = life.lock()) {
          writer->state.order_ended(report, now_);
        }
      };
    });
  }
  if (writer_->state.begin_sync(now_)) {
    writer_->sync_outcome = Done{};
    for (const auto& call : files->syncs()) {
      ++writer_->syncs_left;
      master_tasks_.emplace_back([life, this, call, files] {
        return [life, this, outcome = result_of(call)] {
          const auto writer = life.lock();
          if (writer && !outcome) {
            writer->sync_outcome = outcome;
          }
          if (writer && --writer->syncs_left == 0) {
            writer->state.sync_ended(writer->sync_outcome, now_);
          }
        };
      });
    }
  }
  for (const auto& message : writer_->state.next_messages(now_)) {
    if (shipper_) {
      to_agent_.push_back(message);
    }
  }
}

void Simulation::advance_shipper() {
  if (!shipper_) {
    return;
  }
  for (auto& message : shipper_->state.next_messages(now_)) {
    tally_["early flush"] += std::holds_alternative<FlushLog>(message) ? 1 : 0;
    to_master_.push_back(std::move(message));
  }
  if (const auto order = shipper_->state.next_order(now_)) {
    agent_tasks_.emplace_back([order, life = std::weak_ptr(shipper_), spool = shipper_->spool] {
      return [life, report = result_of([&] { return spool->perform(*order); })] {
        if (const auto shipper = life.lock()) {
          shipper->state.order_ended(report);
        }
      };
    });
  }
}

void Simulation::inject_fault() {
  const std::uint64_t kind = below(25);
  if (kind < 4) {
    ++tally_["reconnection"];
    reconnect();
  } else if (kind < 8) {
    ++tally_["writer crash"];
    start_writer();
  } else if (kind < 12) {
    ++tally_["master killed"];
    kill_master();
    start_master();
  } else if (kind < 16) {
    ++tally_["power cut"];
    kill_master();
    master_disk_.lose_power();
    start_master();
  } else if (kind < 19) {
    ++tally_["staging wiped"];
    result_of([this] { master_disk_.remove("/ram/staging"); });
  } else if (kind < 22 && shipper_) {
    ++tally_["shipper crash"];
    start_shipper();
  } else if (kind < 24) {
    ++tally_["silent loss"];
    to_master_.clear();
  } else if (!was_agent_lost_) {
    lose_agent();
  }
}

void Simulation::start_master() {
  // A store that can't empty its staging folder must cope with what is left there.
  store_ = std::make_shared<LogStore>("/home/builds", "/ram/staging", staging_quota_, master_disk_,
                                      SlowDiskAids{.is_slow =
                                                       [this] {
                                                         const bool is_slow = below(2) == 0;
                                                         tally_["barrier"] += is_slow ? 1 : 0;
                                                         return is_slow;
                                                       },
                                                   .barrier_thread = &at_once});
  start_writer();
}

void Simulation::kill_master() {
  // A killed process runs no destructors, so they must not get through to the disk.
  auto fails = std::exchange(master_disk_.fails, [](auto, const auto&) { return true; });
  master_tasks_.clear();
  writer_.reset();
  store_.reset();
  master_disk_.fails = std::move(fails);
}

void Simulation::start_writer() {
  writer_.reset(new Writer{{policy_, ByteOffset{mebibyte}, windows_, tuning_},
                           std::make_shared<LogFiles>(store_, build_)});
  to_master_.clear();
  reconnect();
}

void Simulation::start_shipper() {
  shipper_ =
      std::make_shared<Shipper>(Shipper{ShipperState(spool_limit_, tuning_),
                                        std::make_shared<SpoolReader>(spool_folder, agent_disk_)});
  reconnect();
}

void Simulation::reconnect() {
  to_master_.resize(below(to_master_.size() + 1));
  to_agent_.clear();
  if (shipper_) {
    shipper_->state.connect(true);
  }
}

void Simulation::lose_agent() {
  was_agent_lost_ = true;
  keeper_.reset();
  shipper_.reset();
  agent_tasks_.clear();
  to_agent_.clear();
  seal_size_ = ByteOffset{};
  if (below(2) == 0) {
    ++tally_["agent gone"];
    return;
  }
  ++tally_["agent power cut"];
  agent_disk_.fails = nullptr;
  agent_disk_.lose_power();
  seal_size_ = spool_end(spool_folder, agent_disk_);
  start_shipper();
}

bool Simulation::is_true_up_to(const std::string* file, ByteOffset end) const {
  const std::size_t size = to_number(end);
  return size == 0 ||
         (file != nullptr && file->size() >= size && file->compare(0, size, truth_, 0, size) == 0);
}

void Simulation::check() {
  const WriterState& state = writer_->state;
  const LogStatus status = state.status();
  // With both machines gone, a seal may cut off what only a forgotten sync had covered.
  promised_ = was_agent_lost_ ? status.durable : std::max(promised_, status.durable);
  require(is_true_up_to(master_disk_.synced_content(home_file), promised_),
          "what was called durable is synced, and stays so");
  const std::string* shown = master_disk_.content(state.is_staged() ? store_->staged_file_of(build_)
                                                                    : fs::path(home_file));
  require(is_true_up_to(shown, status.readable) || (state.is_staged() && shown == nullptr),
          "followers read only the log");
  require(policy_ != LogPolicy::durable || status.readable == status.durable,
          "a durable log shows only what is synced");
  if (shipper_ && !was_agent_lost_) {
    require(shipper_->state.progress().first <= promised_, "the spool keeps what isn't durable");
  }
  tally_["moved to batched"] += status.policy != policy_ ? 1 : 0;
  if (state.is_sealed()) {
    check_sealed();
  }
}

void Simulation::check_sealed() {
  const LogStatus status = writer_->state.status();
  const std::string log = truth_.substr(0, to_number(status.durable));
  const std::string* synced = master_disk_.synced_content(home_file);
  require(synced != nullptr && *synced == log && *master_disk_.content(home_file) == log,
          "a sealed file holds the log and nothing else");
  require(status.durable >= *seal_size_ || (was_agent_lost_ && !status.trouble.empty()),
          "a sealed log is as long as was asked, or says why not");
  require(store_->staging_quota().used() == 0, "a sealed log has left staging");
}

void Simulation::check_marks() {
  auto marks = LogIndex::read_marks(master_disk_, store_->index_of(build_));
  while (const auto mark = marks ? marks->next_before(ByteOffset{UINT64_MAX}) : std::nullopt) {
    ++tally_["mark"];
    // A power cut can leave zeros, which read as the first mark.
    require(*mark == TimeMark{} ||
                mark->elapsed >= std::prev(printed_at_.upper_bound(mark->offset))->second,
            "no mark is earlier than its bytes");
  }
}

}  // namespace drover::test
