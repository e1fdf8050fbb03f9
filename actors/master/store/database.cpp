#include "actors/master/store/database.hpp"

#include <algorithm>
#include "actors/master/store/schema.hpp"
#include "actors/master/store/shared/rows.hpp"
#include "actors/platform/meters.hpp"

namespace drover {

constexpr std::size_t idle_reader_limit = 16;
constexpr std::size_t deferred_limit = 10'000;
constexpr Duration slow_commit{30};

Database::Database(fs::path file, Publish publish)
    : file_(std::move(file)), writer_(std::make_unique<Sql>(file_)), publish_(std::move(publish)) {
  migrate(*writer_, newest_version(), publish_ ? Durability::none : Durability::full);
  if (publish_) {
    rows_ = std::make_unique<Rows>(*writer_);
    rows_->watch();
  }
}

void Database::copy(const fs::path& file, const fs::path& target) {
  Sql(file).run("VACUUM INTO ?", {target.string()});
}

Database::~Database() {
  if (hurry()) {
    result_of([this] { commit({}); });
  }
}

std::vector<Result<Done>> Database::commit(const std::vector<Change>& changes) {
  const std::lock_guard lock(writer_mutex_);
  try {
    const auto running = meters().commits.running();
    const auto began = std::chrono::steady_clock::now();
    std::vector<Result<Done>> results;
    const auto written_before = writer_->number("SELECT total_changes()");
    writer_->run("BEGIN IMMEDIATE");
    for (const Change& change : changes) {
      results.push_back(apply(change));
    }
    const auto taken =
        deferred_to_take(writer_->number("SELECT total_changes()") != written_before);
    for (const Change& change : taken) {
      apply(change);
    }
    publish();
    writer_->run("COMMIT");
    if (rows_) {
      rows_->forget_touched();
    }
    forget_deferred(taken.size());
    if (writer_->number("SELECT total_changes()") != written_before) {
      const auto took = std::chrono::steady_clock::now() - began;
      meters().commits.add(took);
      slowness_ = std::clamp(slowness_ + (took > slow_commit ? 1 : -1), 0, 4);
      set_trouble(std::nullopt);
    }
    const std::lock_guard news_lock(mutex_);
    news_.merge(writer_->take_news());
    return results;
  } catch (const std::exception& failure) {
    if (writer_->in_transaction()) {
      result_of([&] { writer_->run("ROLLBACK"); });
    }
    const auto* known = dynamic_cast<const Error*>(&failure);
    const Error error(Error::Kind::unavailable,
                      std::string("the master cannot store its state: ") + failure.what(),
                      known != nullptr ? known->source() : Error::Source::own);
    set_trouble(error);
    throw Error(error);
  }
}

/// After a failure the rows stay touched. So the next commit sends them as they were before, and
/// undoes whatever of the failed one had arrived.
void Database::publish() {
  if (const auto touched = rows_ ? rows_->touched() : std::vector<SharedRow>(); !touched.empty()) {
    publish_(touched);
  }
}

void Database::defer(Change change, Duration patience) {
  const std::lock_guard lock(mutex_);
  if (deferred_.size() >= deferred_limit) {
    throw Error(Error::Kind::unavailable, "too many changes are waiting for the master's disk");
  }
  deferred_.push_back({std::move(change), std::chrono::steady_clock::now() + patience});
}

std::size_t Database::deferred_count() const {
  const std::lock_guard lock(mutex_);
  return deferred_.size();
}

bool Database::hurry() {
  const std::lock_guard lock(mutex_);
  for (Deferred& deferred : deferred_) {
    deferred.due = {};
  }
  return !deferred_.empty();
}

std::vector<Database::Change> Database::deferred_to_take(bool is_writing) const {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  std::vector<Change> changes;
  for (const Deferred& deferred : deferred_) {
    changes.push_back(deferred.change);
    is_writing = is_writing || deferred.due <= now;
  }
  return is_writing ? changes : std::vector<Change>();
}

void Database::forget_deferred(std::size_t count) {
  const std::lock_guard lock(mutex_);
  deferred_.erase(deferred_.begin(), deferred_.begin() + static_cast<std::ptrdiff_t>(count));
}

Result<Done> Database::apply(const Change& change) {
  writer_->run("SAVEPOINT change");
  std::exception_ptr storage_error;
  Result<Done> result = result_of([&] {
    try {
      change(*writer_);
    } catch (const StorageError&) {
      storage_error = std::current_exception();
    }
  });
  if (storage_error) {
    std::rethrow_exception(storage_error);
  }
  if (!result) {
    writer_->run("ROLLBACK TO change");
  }
  writer_->run("RELEASE change");
  return result;
}

std::shared_ptr<Sql> Database::borrow_reader() {
  std::unique_ptr<Sql> reader;
  if (const std::lock_guard lock(mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (!reader) {
    reader = std::make_unique<Sql>(file_);
    reader->run_script("PRAGMA query_only = ON; PRAGMA cache_size = -512");
  }
  return {reader.release(), [this](Sql* returned) {
            std::unique_ptr<Sql> owned(returned);
            if (const std::lock_guard lock(mutex_); idle_readers_.size() < idle_reader_limit) {
              idle_readers_.push_back(std::move(owned));
            }
          }};
}

std::set<Announcement> Database::take_news() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {});
}

std::optional<Error> Database::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void Database::set_trouble(std::optional<Error> trouble) {
  const std::lock_guard lock(mutex_);
  trouble_ = std::move(trouble);
}

}  // namespace drover
