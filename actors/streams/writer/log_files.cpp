#include "actors/streams/writer/log_files.hpp"

#include "actors/platform/compression.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::uint64_t copy_block_size = 256 * kibibyte;

void write(DiskFile& file, const WriteOrder& order) {
  ByteOffset offset = order.from;
  for (const std::string& piece : order.batch.pieces) {
    file.write_at(to_number(offset), piece);
    offset += piece.size();
  }
}

}  // namespace

LogFiles::LogFiles(std::shared_ptr<LogStore> store, AttemptName attempt, StreamKind kind,
                   bool is_new)
    : store_(std::move(store)),
      attempt_(std::move(attempt)),
      kind_(kind),
      is_new_(is_new),
      staging_share_(store_->staging_quota()) {}

LogFiles::~LogFiles() { unstage(); }

WriteReport LogFiles::perform(const WriteOrder& order) {
  using Kind = WriteOrder::Kind;
  switch (order.kind) {
    case Kind::open:
      return open();
    case Kind::append:
      index_->add(order.batch.marks);
      write(*home_.file, order);
      break;
    case Kind::stage:
      index_->add(order.batch.marks);
      if (const auto staged = result_of([&] { stage(order); }); !staged) {
        return {.staging_fault = staged.error().what()};
      }
      break;
    case Kind::copy_home:
      return copy_home(order);
    case Kind::unstage:
      unstage();
      break;
    case Kind::trim:
      home_.file->resize(to_number(order.to));
      break;
    case Kind::record:
      index_->record_synced(order.to);
      break;
  }
  return {};
}

bool LogFiles::hand_over_tail(ByteOffset from, ByteOffset size) const {
  const std::string bytes = home_.file->read_at(to_number(from), size - from);
  home_.file->check_writes();
  return bytes.size() == size - from &&
         store_->aids().keep_tail({attempt_, from, size, compress(bytes)});
}

WriteReport LogFiles::open() {
  remote_ = store_->remote(attempt_, kind_);
  home_ = {};
  LogStore::HomeFile home = store_->open_home(attempt_, kind_);
  if (!home.file->try_lock()) {
    throw std::runtime_error("an earlier writer is still at work on " +
                             store_->file_of(attempt_, kind_).string());
  }
  if (remote_) {
    std::exchange(is_new_, false) ? remote_->begin() : remote_->catch_up();
  }
  index_.emplace(store_->disk(), store_->index_of(attempt_, kind_));
  const ByteOffset size{home.file->size()};
  if (index_->synced() > size) {
    index_->record_synced(ByteOffset{});  // It speaks of a file that someone has cut or deleted.
  }
  home_ = std::move(home);
  return {.size = size, .synced = index_->synced()};
}

void LogFiles::stage(const WriteOrder& order) {
  if (staging_share_.resize(to_number(order.to)) < to_number(order.to)) {
    throw std::runtime_error("the staging quota is used up");
  }
  if (!staged_) {
    const fs::path file = store_->staged_file_of(attempt_);
    store_->disk().make_private_folder(file.parent_path());
    staged_ = store_->disk().open(file);
  }
  // Followers open it by name, so a file that only this writer can still reach won't do.
  if (staged_->is_deleted() || staged_->size() < to_number(order.from)) {
    throw std::runtime_error("the staging folder was wiped");
  }
  write(*staged_, order);
}

WriteReport LogFiles::copy_home(const WriteOrder& order) {
  for (ByteOffset offset = order.from; offset < order.to; offset += copy_block_size) {
    const auto block = result_of(
        [&] { return read_staged(offset, std::min(copy_block_size, order.to - offset)); });
    if (!block) {
      return {.staging_fault = block.error().what()};
    }
    home_.file->write_at(to_number(offset), block.value());
  }
  return {};
}

std::string LogFiles::read_staged(ByteOffset from, std::uint64_t count) {
  std::string bytes = staged_->read_at(to_number(from), count);
  if (bytes.size() < count) {
    throw std::runtime_error("the staged file was cut short");
  }
  return bytes;
}

void LogFiles::unstage() {
  if (staged_) {
    // What can't be deleted now goes when the master next starts or stops.
    result_of([&] { store_->disk().remove(store_->staged_file_of(attempt_)); });
    staged_.reset();
  }
  staging_share_.resize(0);
}

}  // namespace drover
