#include "tools/cli/local_job.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "config/job_file.hpp"
#include "config/limits.hpp"
#include "config/text_file.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/output.hpp"
#include "tools/console/words.hpp"

namespace drover::cli {
namespace {

Job read_job_file(const std::string& name) {
  return parse_job_file(document::read_text_file({name}, limits::job_file_bytes), name);
}

class UploadProgress {
 public:
  explicit UploadProgress(std::uint64_t total) : total_(total) {}
  UploadProgress(const UploadProgress&) = delete;
  UploadProgress& operator=(const UploadProgress&) = delete;
  ~UploadProgress() { show_progress(""); }

  void show(std::uint64_t sent) {
    const std::uint64_t percent = 100 * sent / std::max<std::uint64_t>(total_, 1);
    if (std::exchange(shown_, percent) != percent) {
      show_progress(fmt::format("Uploading jars: {}% of {}", percent, describe_size(total_)));
    }
  }

 private:
  std::uint64_t total_;
  std::optional<std::uint64_t> shown_;
};

}  // namespace

LocalJob::LocalJob(const fs::path& file) : job_(read_job_file(file.string())) {
  for (auto* steps : {&job_.steps, &job_.finally}) {
    for (Step& step : *steps) {
      if (auto* java = std::get_if<JavaStep>(&step)) {
        java->class_path = resolver_.resolve(java->patterns, fs::absolute(file).parent_path());
      }
    }
  }
}

LocalJob::LocalJob(const std::vector<std::string>& program)
    : job_{.name = "adhoc", .steps = {ShellStep{console::join_words(program)}}} {}

void LocalJob::upload_jars(Remote& master) const {
  std::map<Digest, std::uint64_t> sizes;
  Json jars = Json::array();
  for (const ClassPath& class_path : job_.class_paths()) {
    for (const ClassPathFile& file : class_path.files) {
      if (sizes.emplace(file.digest, file.size).second) {
        jars.push_back({{"digest", file.digest.hex()}, {"size", file.size}});
      }
    }
  }
  if (jars.empty()) {
    return;
  }

  const Json answer = master.post("/jars/missing", {{"jars", jars}});
  std::vector<Digest> missing;
  std::uint64_t total = 0;
  for (const Json& digest : answer.at("missing")) {
    missing.push_back(Digest::from_hex(digest.get<std::string>()).value());
    total += sizes.at(missing.back());
  }

  UploadProgress progress(total);
  std::uint64_t done = 0;
  for (const Digest& digest : missing) {
    master.upload("/jars/" + digest.hex(), File(resolver_.source_of(digest), O_RDONLY),
                  [&](std::uint64_t sent) { progress.show(done + sent); });
    done += sizes.at(digest);
  }
}

const Job& JobFiles::read(const std::string& file) {
  const std::string shown = wording::escape(file);
  try {
    const Job& job = jobs_.emplace_back(fs::path(file)).job();
    write_definition(job);  // It has limits of its own.
    const auto& [first_file, first] = first_files_.try_emplace(job.name, shown, &job).first->second;
    if (*first != job) {
      throw Error(Error::Kind::conflict,
                  fmt::format(R"({} and {} both define the job {}; give one another "name")",
                              first_file, shown, job.name));
    }
    return job;
  } catch (const std::exception& error) {
    const std::string fault = error.what();
    throw Error(Error::Kind::invalid,
                fault.find(shown) == std::string::npos ? shown + ": " + fault : fault);
  }
}

}  // namespace drover::cli
