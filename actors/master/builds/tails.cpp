#include "actors/master/builds/tails.hpp"

#include <algorithm>

#include "actors/master/store/changes.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/compression.hpp"

namespace drover {
namespace {

constexpr std::size_t tail_limit = 500;
constexpr Duration tail_patience = std::chrono::minutes(1);

/// Even if the file seems to have it, as the kernel may have dropped it after a failed write.
LogStore::HomeFile write_to_file(LogStore& logs, const LogTail& tail) {
  LogStore::HomeFile home = logs.open_home(tail.attempt, StreamKind::log);
  home.file->write_at(to_number(tail.from), decompress(tail.packed, LogTail::limit));
  home.file->resize(to_number(tail.size));
  return home;
}

bool is_needed(const LogTail& tail) { return tail.size != ByteOffset{}; }

}  // namespace

bool keep_tail(Database& database, const LogTail& tail) {
  return database.read(store::CountTails{}) + database.deferred_count() < tail_limit &&
         result_of([&] { database.defer(store::PutTail{tail}, tail_patience); });
}

void replay_tails(Database& database, LogStore& logs) {
  for (const LogTail& tail : database.read(store::ListEndedTails{})) {
    if (is_needed(tail)) {
      result_of([&] { write_to_file(logs, tail); });  // The janitor tries again, and says why.
    }
  }
}

void settle_tails(Database& database, LogStore& logs) {
  store::DeleteTails settled;
  std::vector<LogStore::HomeFile> files;
  std::string trouble;
  for (const LogTail& tail : database.read(store::ListEndedTails{})) {
    if (const auto written = result_of([&] {
          if (is_needed(tail)) {
            files.push_back(write_to_file(logs, tail));
          }
          settled.attempts.push_back(tail.attempt);
        });
        !written) {
      trouble = written.error().what();
    }
  }
  std::vector<std::function<void()>> syncs;
  for (const LogStore::HomeFile& file : files) {
    std::ranges::move(logs.syncs_of(file), std::back_inserter(syncs));
  }
  for (const auto& sync : syncs) {
    sync();
  }
  if (!settled.attempts.empty()) {
    database.defer(std::move(settled), tail_patience);
  }
  if (!trouble.empty()) {
    throw Error(Error::Kind::unavailable, trouble);
  }
}

}  // namespace drover
