// A file system in memory that keeps what was synced apart from what was only written. It is as
// unkind as a real one may be: a failed write is done in part, a failed sync forgets that the data
// was dirty, and a power cut keeps any mix of unsynced sectors, lengths and names.
#pragma once

#include <functional>
#include <map>
#include <random>

#include "actors/streams/disk.hpp"

namespace drover::test {

class FakeDisk final : public Disk {
 public:
  enum class Call { open, read, write, resize, sync, sync_folder, make_folder, remove };

  /// The folders /home and /ram exist from the start. Nothing in /ram outlives a power cut.
  explicit FakeDisk(std::uint64_t seed = 0);

  /// Says whether a call fails: a write or an open for lack of room, any other with EIO.
  std::function<bool(Call, const std::string& path)> fails;
  std::uint64_t free = UINT64_MAX;
  std::map<std::string, int> sync_counts;

  /// No file may be open.
  void lose_power();
  /// What a reader sees now.
  const std::string* content(const fs::path& file) const;
  /// What is sure to outlive a power cut.
  const std::string* synced_content(const fs::path& file) const;

  std::unique_ptr<DiskFile> open(const fs::path& file) override;
  std::unique_ptr<DiskFile> open_to_read(const fs::path& file) override;
  bool make_folder(const fs::path& folder) override;
  void make_private_folder(const fs::path& folder) override { make_folder(folder); }
  void sync_folder(const fs::path& folder) override;
  /// A file that fails here keeps that to itself, until it is synced or confirmed.
  void sync_all(const fs::path& folder) override;
  bool is_synced_with(const fs::path&, const fs::path&) override { return true; }
  std::vector<std::string> list(const fs::path& folder) override;
  void remove(const fs::path& path) override;
  std::uint64_t free_bytes(const fs::path&) override { return free; }
  std::string boot() override { return std::to_string(boots_); }

 private:
  struct Inode {
    std::string cached;
    std::string stored;
    std::vector<std::pair<std::size_t, std::size_t>> dirty;  ///< Offsets and lengths.
    bool is_named_durably = false;
    bool is_deleted = false;
    bool is_locked = false;
    bool has_unreported_failure = false;
  };
  class Handle;

  void call(Call kind, const std::string& path) const;
  void write_back(const std::string& path, Inode& inode);
  void scramble(Inode& inode);

  std::map<std::string, std::shared_ptr<Inode>> inodes_;
  std::mt19937_64 random_;
  int boots_ = 0;
};

}  // namespace drover::test
