#include "tests/streams/fake_disk.hpp"

#include <system_error>

namespace drover::test {
namespace {

constexpr std::size_t sector_size = 512;

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

void put(std::string& file, std::size_t offset, std::string_view bytes) {
  if (!bytes.empty()) {
    file.resize(std::max(file.size(), offset + bytes.size()));
    file.replace(offset, bytes.size(), bytes);
  }
}

std::string_view part(std::string_view file, std::size_t offset, std::size_t count) {
  return file.substr(std::min(offset, file.size()), count);
}

}  // namespace

class FakeDisk::Handle final : public DiskFile {
 public:
  Handle(FakeDisk& disk, const std::string& path)
      : disk_(disk), path_(path), inode_(disk.inodes_.at(path)) {}
  ~Handle() override { inode_->is_locked = inode_->is_locked && !has_lock_; }

  std::string read_at(std::uint64_t offset, std::size_t count) override {
    disk_.call(Call::read, path_);
    return std::string(part(inode_->cached, offset, count));
  }

  void write_at(std::uint64_t offset, std::string_view bytes) override {
    try {
      disk_.call(Call::write, path_);
    } catch (...) {
      // Room that a file already has doesn't run out, so an overwrite is never done in part.
      if (offset + bytes.size() > size()) {
        write(offset, bytes.substr(0, disk_.random_() % bytes.size()));
      }
      throw;
    }
    write(offset, bytes);
  }

  std::uint64_t size() override { return inode_->cached.size(); }

  void resize(std::uint64_t size) override {
    disk_.call(Call::resize, path_);
    inode_->cached.resize(size);
  }

  void sync() override {
    ++disk_.sync_counts[path_];
    disk_.write_back(path_, *inode_);
    check_writes();
  }

  void check_writes() override {
    if (std::exchange(inode_->has_unreported_failure, false)) {
      throw std::system_error(EIO, std::generic_category(), path_);
    }
  }

  bool try_lock() override { return has_lock_ = !std::exchange(inode_->is_locked, true); }
  bool is_deleted() override { return inode_->is_deleted; }

 private:
  void write(std::uint64_t offset, std::string_view bytes) {
    put(inode_->cached, offset, bytes);
    inode_->dirty.emplace_back(offset, bytes.size());
  }

  FakeDisk& disk_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
  bool has_lock_ = false;
};

FakeDisk::FakeDisk(std::uint64_t seed) : random_(seed) {
  for (const char* root : {"/home", "/ram"}) {
    inodes_[root] = std::make_shared<Inode>(Inode{.is_named_durably = true});
  }
}

void FakeDisk::call(Call kind, const std::string& path) const {
  if (fails && fails(kind, path)) {
    throw std::system_error(kind == Call::write || kind == Call::open ? ENOSPC : EIO,
                            std::generic_category(), path);
  }
}

void FakeDisk::write_back(const std::string& path, Inode& inode) {
  const auto dirty = std::exchange(inode.dirty, {});
  if (fails && fails(Call::sync, path)) {
    inode.has_unreported_failure = true;
    return;
  }
  inode.stored.resize(inode.cached.size());
  for (const auto& [offset, count] : dirty) {
    put(inode.stored, offset, part(inode.cached, offset, count));
  }
}

void FakeDisk::sync_all(const fs::path& folder) {
  ++sync_counts["all"];
  call(Call::sync_folder, folder.string());
  for (const auto& [path, inode] : inodes_) {
    if (path.starts_with(folder.string() + "/")) {
      inode->is_named_durably = true;
      write_back(path, *inode);
    }
  }
}

void FakeDisk::lose_power() {
  ++boots_;
  std::map<std::string, std::shared_ptr<Inode>> left;
  for (const auto& [path, inode] : inodes_) {
    const bool is_reachable = parent_of(path).empty() || left.contains(parent_of(path));
    if (is_reachable && !path.starts_with("/ram/") &&
        (inode->is_named_durably || random_() % 4 != 0)) {
      scramble(*inode);
      left[path] = inode;
    }
  }
  inodes_ = std::move(left);
}

void FakeDisk::scramble(Inode& inode) {
  const std::size_t size = random_() % 2 == 0 ? inode.stored.size() : inode.cached.size();
  for (const auto& [offset, count] : std::exchange(inode.dirty, {})) {
    for (std::size_t at = offset - offset % sector_size; at < offset + count; at += sector_size) {
      if (random_() % 3 == 0) {
        put(inode.stored, at, part(inode.cached, at, sector_size));
      }
    }
  }
  inode.stored.resize(size);
  inode.cached = inode.stored;
  inode.is_named_durably = true;
  inode.has_unreported_failure = false;
}

const std::string* FakeDisk::content(const fs::path& file) const {
  const auto found = inodes_.find(file.string());
  return found == inodes_.end() ? nullptr : &found->second->cached;
}

const std::string* FakeDisk::synced_content(const fs::path& file) const {
  for (std::string path = file.string(); !path.empty(); path = parent_of(path)) {
    const auto found = inodes_.find(path);
    if (found == inodes_.end() || !found->second->is_named_durably) {
      return nullptr;
    }
  }
  return &inodes_.at(file.string())->stored;
}

std::unique_ptr<DiskFile> FakeDisk::open(const fs::path& file) {
  call(Call::open, file.string());
  if (!inodes_.contains(parent_of(file.string()))) {
    throw std::system_error(ENOENT, std::generic_category(), file.string());
  }
  inodes_.try_emplace(file.string(), std::make_shared<Inode>());
  return std::make_unique<Handle>(*this, file.string());
}

std::unique_ptr<DiskFile> FakeDisk::open_to_read(const fs::path& file) {
  return content(file) != nullptr ? std::make_unique<Handle>(*this, file.string()) : nullptr;
}

bool FakeDisk::make_folder(const fs::path& folder) {
  call(Call::make_folder, folder.string());
  return inodes_.try_emplace(folder.string(), std::make_shared<Inode>()).second;
}

void FakeDisk::sync_folder(const fs::path& folder) {
  ++sync_counts[folder.string()];
  call(Call::sync_folder, folder.string());
  for (const std::string& name : list(folder)) {
    inodes_.at((folder / name).string())->is_named_durably = true;
  }
}

std::vector<std::string> FakeDisk::list(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& [path, inode] : inodes_) {
    if (parent_of(path) == folder.string()) {
      names.push_back(path.substr(folder.size() + 1));
    }
  }
  return names;
}

void FakeDisk::remove(const fs::path& path) {
  call(Call::remove, path.string());
  const std::string below = path.string() + "/";
  std::erase_if(inodes_, [&](const auto& entry) {
    return entry.second->is_deleted =
               entry.first == path.string() || entry.first.starts_with(below);
  });
}

}  // namespace drover::test
