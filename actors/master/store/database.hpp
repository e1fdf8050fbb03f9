// The master's state on disk: one writer that commits changes in groups, and readers that never
// wait for it. Thread-safe; commits and reads block.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "actors/master/store/values.hpp"
#include "actors/platform/file.hpp"
#include "messages/result.hpp"

namespace drover {

/// Where the answer to a request waits until its commit has ended.
template <class Request>
class Awaited {
 public:
  using Answer = ValueOf<Request, Sql&>;

  auto change(Request request) const {
    return [request = std::move(request), answer = answer_](Sql& sql) {
      if constexpr (std::is_void_v<decltype(request(sql))>) {
        request(sql);
      } else {
        *answer = request(sql);
      }
    };
  }
  Result<Answer> take(const Result<Done>& commit) const {
    return commit ? Result<Answer>(std::move(*answer_)) : Result<Answer>(commit.error());
  }

 private:
  std::shared_ptr<Answer> answer_ = std::make_shared<Answer>();
};

class Rows;

class Database {
 public:
  using Change = std::function<void(Sql&)>;

  /// Makes a commit's rows durable elsewhere, all or none of them, or throws.
  using Publish = std::function<void(const std::vector<SharedRow>&)>;

  /// With `publish`, the file is only a copy; see shared_store.hpp.
  explicit Database(fs::path file, Publish publish = {});
  /// Commits what is deferred.
  ~Database();

  /// Copies one moment of a database that may be in use, and leaves it as it is.
  static void copy(const fs::path& file, const fs::path& target);

  /// Makes the changes durable with one sync. One that throws is undone alone, and has its error
  /// in the result. If the disk fails, none is made, and this throws.
  std::vector<Result<Done>> commit(const std::vector<Change>& changes);

  /// One request of changes.hpp, for a program that has no store actor.
  template <class Request>
  auto commit_alone(Request request) {
    const Awaited<Request> awaited;
    return awaited.take(commit({awaited.change(std::move(request))}).front()).value();
  }

  /// Lets a change join the next commit that writes anyway, and so cost no sync. Once its
  /// patience is over, any commit takes it. A crash before that loses it. Throws if too many wait.
  void defer(Change change, Duration patience);
  /// Ends the patience of what is deferred. False if nothing is.
  bool hurry();
  std::size_t deferred_count() const;

  /// Answers one of queries.hpp, from what is committed.
  template <class Query>
  auto read(Query query) {
    return query(*borrow_reader());
  }

  /// The kinds of the actors for which commits have left work, each with a subject.
  std::set<std::pair<std::string, std::string>> take_news();

  /// Why the latest commit failed. Empty if it didn't.
  std::optional<Error> trouble() const;
  /// Whether the latest commits have been slow enough that it pays to work around the disk.
  bool is_slow() const { return slowness_ >= 2; }

 private:
  struct Deferred {
    Change change;
    std::chrono::steady_clock::time_point due;
  };

  std::shared_ptr<Sql> borrow_reader();
  void publish();
  Result<Done> apply(const Change& change);
  std::vector<Change> deferred_to_take(bool is_writing) const;
  void forget_deferred(std::size_t count);
  void set_trouble(std::optional<Error> trouble);

  fs::path file_;
  std::mutex writer_mutex_;
  std::unique_ptr<Sql> writer_;
  Publish publish_;
  std::unique_ptr<Rows> rows_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Sql>> idle_readers_;
  std::vector<Deferred> deferred_;
  std::set<std::pair<std::string, std::string>> news_;
  std::optional<Error> trouble_;
  std::atomic<int> slowness_ = 0;  ///< Each slow commit adds one, and each quick one takes one off.
};

}  // namespace drover
