#include "actors/classes/jar_store.hpp"

#include "actors/classes/jar_analysis.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto uploads = "uploads";
/// Each analysis holds a descriptor, and memory in proportion to its entries.
constexpr std::size_t recent_jar_limit = 256;
constexpr std::size_t recent_entry_limit = 150'000;

class Upload final : public JarUpload {
 public:
  Upload(const Digest& digest, const fs::path& draft, fs::path home)
      : digest_(digest), draft_(draft, O_WRONLY | O_CREAT | O_EXCL), home_(std::move(home)) {}

  ~Upload() override {
    boost::system::error_code ignored;
    fs::remove(draft_.path(), ignored);
  }

  void append(std::string_view bytes) override {
    size_ += bytes.size();
    if (size_ > jar_size_limit) {
      throw Error(Error::Kind::too_large, "a jar may be at most 2 GiB");
    }
    hash_.add(bytes);
    draft_.write(bytes);
  }

  void commit() override {
    if (hash_.finish() != digest_.bytes) {
      throw Error(Error::Kind::invalid, "the uploaded bytes don't have the SHA-256 sum " +
                                            digest_.hex() +
                                            "; if the jar changed meanwhile, add the job again");
    }
    draft_.sync();
    fs::rename(draft_.path(), home_);
    sync_folder(home_.parent_path());
  }

 private:
  Digest digest_;
  File draft_;
  fs::path home_;
  Sha256 hash_;
  std::uint64_t size_ = 0;
};

}  // namespace

JarStore::JarStore(fs::path folder) : folder_(std::move(folder)) {
  remove_tree(folder_ / uploads);
  create_folder_durably(folder_ / uploads);
}

bool JarStore::has(const Digest& digest, std::uint64_t size) const {
  boost::system::error_code missing;
  return fs::file_size(path_of(digest), missing) == size && !missing;
}

std::unique_ptr<JarUpload> JarStore::begin_upload(const Digest& digest) {
  return std::make_unique<Upload>(digest, folder_ / uploads / random_hex(8), path_of(digest));
}

std::shared_ptr<const JarAnalysis> JarStore::analysis_of(const Digest& digest) {
  const std::lock_guard lock(mutex_);
  auto analysis = analyses_[digest].lock();
  if (!analysis) {
    std::erase_if(analyses_, [](const auto& entry) { return entry.second.expired(); });
    auto file = File::open_if_exists(path_of(digest));
    if (!file) {
      throw Error(Error::Kind::not_found, "the master doesn't have it; add the job again");
    }
    analysis = std::make_shared<const JarAnalysis>(digest, std::move(*file));
    analyses_[digest] = analysis;
    ++analyses_made_;
  }
  keep_recent(analysis);
  return analysis;
}

void JarStore::keep_recent(const std::shared_ptr<const JarAnalysis>& analysis) {
  recent_.remove(analysis);
  recent_.push_front(analysis);
  std::size_t jars = 0;
  std::size_t entries = 0;
  recent_.remove_if([&](const auto& kept) {
    entries += kept->entry_count();
    return ++jars > recent_jar_limit || entries > recent_entry_limit;
  });
}

fs::path JarStore::path_of(const Digest& digest) const { return folder_ / (digest.hex() + ".jar"); }

}  // namespace drover
