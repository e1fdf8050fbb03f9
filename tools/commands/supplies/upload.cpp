#include "tools/commands/supplies/upload.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/blobs/blob_pack.hpp"
#include "config/units.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {
namespace {

constexpr std::size_t questions_at_a_time = 10'000;
/// A pack's sync also waits for whatever else is on its way to that disk, so a few files go alone.
constexpr std::size_t fewest_packed = 16;
constexpr std::uint64_t largest_packed = pack_size_limit / 4;

struct Source {
  Digest digest;
  fs::path file;
  std::uint64_t size = 0;
};

class Progress {
 public:
  explicit Progress(std::uint64_t total) : total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { show_progress(""); }

  void send(Remote& master, const std::string& path, const File& file) {
    master.upload(path, file, [&](std::uint64_t sent) { show(std::min(done_ + sent, total_)); });
    done_ += file.size();
  }

 private:
  void show(std::uint64_t sent) {
    const std::uint64_t percent = 100 * sent / std::max<std::uint64_t>(total_, 1);
    if (std::exchange(shown_, percent) != percent) {
      show_progress(fmt::format("Uploading: {}% of {}", percent, describe_size(total_)));
    }
  }

  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::optional<std::uint64_t> shown_;
};

std::vector<Source> missing_among(Remote& master, const std::map<Digest, fs::path>& files) {
  std::vector<Source> missing;
  for (auto next = files.begin(); next != files.end();) {
    Json asked = Json::array();
    for (; next != files.end() && asked.size() < questions_at_a_time; ++next) {
      asked.push_back({{"digest", next->first.hex()}, {"size", fs::file_size(next->second)}});
    }
    const Json answer = master.post("/jars/missing", {{"jars", asked}});
    for (const Json& text : answer.at("missing")) {
      const Digest digest = Digest::from_hex(text.get<std::string>()).value();
      missing.push_back({digest, files.at(digest), fs::file_size(files.at(digest))});
    }
  }
  return missing;
}

}  // namespace

MemoryFile::MemoryFile()
    : memory_(memory_file("")), file_(fmt::format("/proc/self/fd/{}", memory_.get()), O_RDWR) {}

std::uint64_t upload_blobs(Remote& master, const std::map<Digest, fs::path>& files) {
  const std::vector<Source> missing = missing_among(master, files);
  std::uint64_t total = 0;
  for (const Source& source : missing) {
    total += source.size;
  }
  Progress progress(total);
  std::vector<Source> small;
  for (const Source& source : missing) {
    if (missing.size() >= fewest_packed && source.size <= largest_packed) {
      small.push_back(source);
    } else {
      progress.send(master, "/jars/" + source.digest.hex(), File(source.file, O_RDONLY));
    }
  }
  while (!small.empty()) {
    const MemoryFile pack;
    for (std::size_t count = 0;
         !small.empty() && count < pack_blob_limit && pack.file().size() < pack_size_limit / 2;
         ++count, small.pop_back()) {
      const std::string bytes = File(small.back().file, O_RDONLY).read_at(0, small.back().size);
      pack.file().write(pack_heading(small.back().digest, bytes.size()) + bytes);
    }
    progress.send(master, "/jars", pack.file());
  }
  return total;
}

}  // namespace drover::cli
