// The master's state on disk: one writer that commits changes in groups, and readers that never
// wait for it. Thread-safe; commits and reads block.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "actors/master/state/sql.hpp"
#include "messages/result.hpp"

namespace drover {

class Database {
 public:
  using Change = std::function<void(Sql&)>;

  explicit Database(fs::path file);
  /// Commits what is deferred.
  ~Database();

  /// Makes the changes durable with one sync. One that throws is undone alone, and has its error
  /// in the result. If the disk fails, none is made, and this throws.
  std::vector<Result<Done>> commit(const std::vector<Change>& changes);

  /// Lets a change ride with the next commit that writes anyway, and so cost no sync. Once its
  /// patience is over, any commit takes it. A crash before that loses it. Throws if too many wait.
  void defer(Change change, Duration patience);
  /// Ends the patience of what is deferred. False if nothing is.
  bool hurry();

  /// Runs `query` on what is committed, and returns what it does.
  template <class Query>
  auto read(Query query) {
    return query(*borrow_reader());
  }

  /// Why the latest commit failed. Empty if it didn't.
  std::string trouble() const;

 private:
  struct Deferred {
    Change change;
    std::chrono::steady_clock::time_point due;
  };

  std::shared_ptr<Sql> borrow_reader();
  Result<Done> apply(const Change& change);
  std::vector<Change> riders(bool is_writing) const;
  void forget_riders(std::size_t count);
  void set_trouble(std::string trouble);

  fs::path file_;
  std::mutex writer_mutex_;
  Sql writer_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Sql>> idle_readers_;
  std::vector<Deferred> deferred_;
  std::string trouble_;
};

}  // namespace drover
