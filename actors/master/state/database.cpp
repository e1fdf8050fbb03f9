#include "actors/master/state/database.hpp"

#include "actors/master/state/schema.hpp"

namespace drover {

constexpr std::size_t idle_reader_limit = 16;

Database::Database(fs::path file) : file_(std::move(file)), writer_(file_) { migrate(writer_); }

std::vector<Result<Done>> Database::commit(const std::vector<Change>& changes) {
  const std::lock_guard lock(writer_mutex_);
  try {
    std::vector<Result<Done>> results;
    const auto written_before = writer_.number("SELECT total_changes()");
    writer_.run("BEGIN IMMEDIATE");
    for (const Change& change : changes) {
      results.push_back(apply(change));
    }
    writer_.run("COMMIT");
    if (writer_.number("SELECT total_changes()") != written_before) {
      set_trouble("");
    }
    return results;
  } catch (const std::exception& failure) {
    if (writer_.in_transaction()) {
      attempt([&] { writer_.run("ROLLBACK"); });
    }
    set_trouble(std::string("the master cannot store its state: ") + failure.what());
    throw Error(Error::Kind::unavailable, trouble());
  }
}

Result<Done> Database::apply(const Change& change) {
  writer_.run("SAVEPOINT change");
  std::exception_ptr storage_error;
  Result<Done> result = attempt([&] {
    try {
      change(writer_);
    } catch (const StorageError&) {
      storage_error = std::current_exception();
    }
  });
  if (storage_error) {
    std::rethrow_exception(storage_error);
  }
  if (!result) {
    writer_.run("ROLLBACK TO change");
  }
  writer_.run("RELEASE change");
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

std::string Database::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void Database::set_trouble(std::string trouble) {
  const std::lock_guard lock(mutex_);
  trouble_ = std::move(trouble);
}

}  // namespace drover
