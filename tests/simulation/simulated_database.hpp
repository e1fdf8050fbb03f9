// The rows that masters share, in a map. A commit can fail before or after they have arrived.
#pragma once

#include "actors/master/store/schema.hpp"
#include "actors/master/store/shared/rows.hpp"
#include "tests/master/running_master.hpp"

namespace drover::test {

class SimulatedDatabase {
 public:
  /// Moves the farm here.
  SimulatedDatabase(MasterDisk& disk, std::optional<RunningMaster>& master)
      : disk_(disk), master_(master) {
    master_.reset();
    disk_.home.reset();
    Sql sql(file());
    Rows(sql).each([this](const SharedRow& row) { rows_[{row.table, row.key}] = row; });
    start_master();
  }

  void fail_next(bool after_arrival) { failure_ = after_arrival; }
  void heal() { failure_.reset(); }
  /// Whether it holds a commit that the master takes for failed.
  bool is_ahead() const { return is_ahead_; }

  void take_over() {
    master_.reset();
    disk_.home.reset();
    fs::remove(file());
    {
      Sql sql(file());
      migrate(sql, newest_version(), Durability::none);
      const Rows copy(sql);
      sql.run("BEGIN");
      for (const auto& entry : rows_) {
        copy.put(entry.second);
      }
      sql.run("COMMIT");
    }
    is_ahead_ = false;
    start_master();
  }

 private:
  fs::path file() const { return disk_.scratch / "home/state.db"; }

  void start_master() {
    disk_.home.emplace(disk_.scratch / "home", std::bind_front(&SimulatedDatabase::write, this));
    master_.emplace(disk_);
  }

  void write(const std::vector<SharedRow>& rows) {
    const auto failure = std::exchange(failure_, std::nullopt);
    if (failure.value_or(true)) {
      for (const SharedRow& row : rows) {
        rows_[{row.table, row.key}] = row;
      }
      is_ahead_ = failure.has_value();
    }
    if (failure) {
      throw Error(Error::Kind::unavailable, "the database fails");
    }
  }

  MasterDisk& disk_;
  std::optional<RunningMaster>& master_;
  std::map<std::pair<std::string, std::string>, SharedRow> rows_;
  std::optional<bool> failure_;
  bool is_ahead_ = false;
};

}  // namespace drover::test
