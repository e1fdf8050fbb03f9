#include "actors/blobs/blob_cache.hpp"

#include <algorithm>

#include "actors/platform/compression.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

using Check = BlobCache::Entry::Check;

constexpr std::size_t remembered_evictions = 10'000;

std::map<Digest, BlobCache::Entry> read_entries(const fs::path& folder) {
  std::map<Digest, BlobCache::Entry> entries;
  fs::create_directories(folder);
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    const auto digest = Digest::from_hex(path.filename().string());
    const auto take_up = [&] {
      auto [files, present] = CachedBlob::load(path);
      entries.emplace(*digest, BlobCache::Entry{.files = files,
                                                .present = std::move(present),
                                                .last_use = Usage::last_use_of(path),
                                                .has_files = true});
    };
    if (!digest || !result_of(take_up)) {
      remove_tree(path);
    }
  }
  return entries;
}

std::uint64_t size_of(const BlobRanges& piece) {
  std::uint64_t size = 0;
  for (const ByteRange& range : piece.ranges) {
    size += range.size();
  }
  return size;
}

}  // namespace

bool BlobCache::Entry::has_outline() const {
  return outline && std::ranges::all_of(
                        *outline, [&](const ByteRange& range) { return present.covers(range); });
}

void BlobCache::load(std::function<void()> then) {
  outlets_.disk.run([folder = folder_] { return read_entries(folder); },
                    [this, then = std::move(then)](Result<std::map<Digest, Entry>> found) {
                      entries_ = std::move(found.value());
                      for (const auto& [digest, entry] : entries_) {
                        bytes_ += entry.present.bytes();
                      }
                      then();
                    });
}

CacheHolds BlobCache::holdings() const {
  CacheHolds holds;
  std::size_t count = 0;
  // Whole blobs come first, as they save the most for each range.
  for (const bool complete : {true, false}) {
    for (const auto& [digest, entry] : entries_) {
      std::vector<ByteRange> ranges = entry.present.ranges();
      if (entry.is_complete() == complete && !ranges.empty() &&
          count + ranges.size() <= CacheHolds::range_limit) {
        count += ranges.size();
        holds.blobs.push_back({digest, entry.files.size(), std::move(ranges)});
      }
    }
  }
  return holds;
}

void BlobCache::hold(AttemptId attempt, const std::vector<Wanted>& blobs) {
  std::vector<Ticket> verified;
  for (const auto& [digest, size] : blobs) {
    Entry& entry = find_or_add(digest, size);
    if (!entry.failure.empty()) {
      entry.failure.clear();
      entry.fetched_again = false;
      drop(digest);
    }
    if (held_[attempt].insert(digest).second) {
      ++entry.holders;
      ++(entry.is_complete() && entry.unreported_bytes == 0 ? counts_.hits : counts_.misses);
      counts_.refetches += evicted_.erase(digest);
    }
    if (entry.is_verified()) {
      entry.check = Check::under_way;
      verified.push_back(ticket_for(digest));
    }
    verify_if_complete(digest);
  }
  if (!verified.empty()) {
    check_untouched(std::move(verified));
  }
}

void BlobCache::release(AttemptId attempt) {
  const auto released = held_.extract(attempt);
  if (!released) {
    return;
  }
  std::vector<fs::path> folders;
  for (const Digest& digest : released.mapped()) {
    if (Entry& entry = entries_.at(digest); --entry.holders == 0) {
      entry.unreported_bytes = 0;
      entry.outline = entry.is_complete() ? std::nullopt : entry.outline;
      entry.last_use = Usage::Clock::now();
      folders.push_back(entry.files.folder());
      if (!entry.has_files && entry.failure.empty() && !entry.outline) {
        entries_.erase(digest);
      }
    }
  }
  outlets_.disk.run(
      [folders = std::move(folders)] { std::ranges::for_each(folders, Usage::use_now); });
}

std::uint64_t BlobCache::take_bytes(const Digest& digest) {
  return std::exchange(entries_.at(digest).unreported_bytes, 0);
}

void BlobCache::evict(const Digest& digest, bool for_want_of_room) {
  drop(digest);
  entries_.erase(digest);
  if (evicted_.size() > remembered_evictions) {
    evicted_.clear();
  }
  if (for_want_of_room) {
    evicted_.insert(digest);
  }
}

void BlobCache::adopt(const fs::path& file, const std::function<void()>& then) {
  const auto identify = [file] {
    const File opened(file, O_RDONLY);
    return Wanted{{sha256_of(opened)}, opened.size()};
  };
  outlets_.hasher.run(identify, [this, file, then](const Result<Wanted>& blob) {
    if (!blob || entries_.contains(blob.value().digest)) {
      outlets_.disk.run([file] { fs::remove(file); });
      return then();
    }
    const auto& [digest, size] = blob.value();
    Entry& entry = find_or_add(digest, size);
    entry.present.add({0, size});
    entry.has_files = true;
    entry.check = Entry::Check::under_way;
    bytes_ += size;
    outlets_.send(BlobAdded{digest, size});
    outlets_.disk.run([file, files = entry.files] { files.take_over(file); },
                      [this, then, ticket = ticket_for(digest)](const Result<Done>& moved) {
                        if (!moved && entry_of(ticket) != nullptr) {
                          drop(ticket.digest);
                        }
                        conclude(ticket, true);
                        then();
                      });
  });
}

void BlobCache::receive(const JarOutline& message) {
  Entry& entry = find_or_add(message.jar.digest, message.jar.size);
  entry.outline = message.jar.ranges;
  entry.last_use = Usage::Clock::now();
}

void BlobCache::receive(BlobBytes message) {
  struct Write {
    Ticket ticket;
    bool is_first = false;
    std::uint64_t offset = 0;  ///< In the batch.
    BlobRanges piece;
  };
  std::uint64_t unpacked = 0;
  for (const BlobRanges& piece : message.pieces) {
    unpacked += size_of(piece);
  }
  counts_.bytes_fetched += message.bytes.size();
  std::vector<Write> writes;
  std::uint64_t offset = 0;
  for (const BlobRanges& piece : message.pieces) {
    Entry& entry = find_or_add(piece.digest, piece.size);
    if (unpacked > 0 && (entry.holders > 0 || !message.background)) {
      // Rounded up, so that a small file doesn't pass for one that was here.
      entry.unreported_bytes += (size_of(piece) * message.bytes.size() + unpacked - 1) / unpacked;
    }
    if (entry.failure.empty() && !entry.is_complete()) {
      writes.push_back(
          {ticket_for(piece.digest), !std::exchange(entry.has_files, true), offset, piece});
    }
    offset += size_of(piece);
  }

  auto store = [writes, packed = std::move(message.bytes), is_packed = message.compressed] {
    const std::string bytes = is_packed ? decompress(packed, BlobBytes::size_limit) : packed;
    std::vector<Result<Done>> outcomes;
    for (const Write& write : writes) {
      outcomes.push_back(result_of([&] {
        if (write.is_first) {
          write.ticket.files.create();
        }
        write.ticket.files.store(write.piece.ranges, std::string_view(bytes).substr(write.offset));
      }));
    }
    return outcomes;
  };
  outlets_.disk.run(
      std::move(store), [this, writes, sequence = message.sequence, requested = message.requested](
                            const Result<std::vector<Result<Done>>>& outcomes) {
        outlets_.send(BytesStored{sequence});
        for (std::size_t index = 0; index < writes.size(); ++index) {
          note_stored(writes[index].ticket, writes[index].piece.ranges, outcomes.value()[index]);
        }
        outlets_.grew(requested);
      });
}

void BlobCache::receive(const BlobUnavailable& message) {
  // Of a blob that is new here, hold() will find the failure and ask again.
  const Entry& entry =
      entries_.contains(message.digest) ? at(message.digest) : find_or_add(message.digest, 0);
  if (entry.present.bytes() == 0 || !entry.is_complete()) {
    fail(message.digest, printable(message.why));
  }
}

BlobCache::Entry& BlobCache::find_or_add(const Digest& digest, std::uint64_t size) {
  auto found = entries_.find(digest);
  if (found == entries_.end()) {
    found = entries_.emplace(digest, Entry{{folder_ / digest.hex(), size}}).first;
    found->second.generation = ++last_generation_;
  } else if (found->second.files.size() != size) {
    found->second.files = {folder_ / digest.hex(), size};
    drop(digest);
  }
  return found->second;
}

BlobCache::Ticket BlobCache::ticket_for(const Digest& digest) const {
  return {digest, at(digest).generation, at(digest).files};
}

BlobCache::Entry* BlobCache::entry_of(const Ticket& ticket) {
  const auto found = entries_.find(ticket.digest);
  const bool is_current = found != entries_.end() && found->second.generation == ticket.generation;
  return is_current ? &found->second : nullptr;
}

void BlobCache::note_stored(const Ticket& ticket, const std::vector<ByteRange>& ranges,
                            const Result<Done>& outcome) {
  Entry* entry = entry_of(ticket);
  if (entry == nullptr || entry->is_complete()) {
    return;
  }
  if (!outcome) {
    return fail(ticket.digest, outcome.error().what());
  }
  bytes_ -= entry->present.bytes();
  for (const ByteRange& range : ranges) {
    entry->present.add(range);
  }
  bytes_ += entry->present.bytes();
  verify_if_complete(ticket.digest);
}

void BlobCache::check_untouched(std::vector<Ticket> tickets) {
  using Verdicts = std::vector<std::pair<Ticket, bool>>;
  outlets_.disk.run(
      [tickets = std::move(tickets)] {
        Verdicts verdicts;
        for (const Ticket& ticket : tickets) {
          verdicts.emplace_back(ticket, ticket.files.is_untouched());
        }
        return verdicts;
      },
      [this](const Result<Verdicts>& verdicts) {
        for (const auto& [ticket, is_untouched] : verdicts.value()) {
          if (is_untouched) {
            conclude(ticket, true);
          } else if (Entry* entry = entry_of(ticket)) {
            entry->check = Check::due;
            verify_if_complete(ticket.digest);
          }
        }
      });
}

void BlobCache::verify_if_complete(const Digest& digest) {
  Entry& entry = entries_.at(digest);
  if (!entry.is_complete() || entry.check != Check::due) {
    return;
  }
  entry.check = Check::under_way;
  const Ticket ticket = ticket_for(digest);
  outlets_.hasher.run(
      [ticket] {
        const auto sum = result_of([&] { return sha256_of(File(ticket.files.data(), O_RDONLY)); });
        const bool is_sound = sum && sum.value() == ticket.digest.bytes;
        if (is_sound) {
          ticket.files.mark_verified();
        }
        return is_sound;
      },
      [this, ticket](const Result<bool>& is_sound) { conclude(ticket, is_sound); });
}

void BlobCache::conclude(const Ticket& ticket, const Result<bool>& is_sound) {
  Entry* entry = entry_of(ticket);
  if (entry == nullptr) {
    return;
  }
  entry->check = Check::due;
  if (!is_sound) {
    return fail(ticket.digest, is_sound.error().what());
  }
  if (is_sound.value()) {
    entry->check = Check::passed;
    entry->fetched_again = false;
  } else if (std::exchange(entry->fetched_again, true)) {
    entry->failure = "it arrived damaged, so the master's copy or this agent's disk is at fault";
  } else {
    report_warning("the cached file {} is damaged, and will be fetched again", ticket.digest.hex());
    drop(ticket.digest);
  }
  outlets_.settled(ticket.digest);
}

void BlobCache::drop(const Digest& digest) {
  Entry& entry = entries_.at(digest);
  bytes_ -= std::exchange(entry.present, {}).bytes();
  entry.generation = ++last_generation_;
  entry.check = Check::due;
  if (std::exchange(entry.has_files, false)) {
    outlets_.disk.run([files = entry.files] { files.discard(); });
  }
  outlets_.send(BlobDropped{digest});
}

void BlobCache::fail(const Digest& digest, const std::string& why) {
  entries_.at(digest).failure = why;
  outlets_.settled(digest);
}

}  // namespace drover
