#include "actors/prefetch/maven/recorded_sets.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "messages/blob_traffic.hpp"

namespace drover {
namespace {

std::string key_of(const std::string& job, const std::vector<std::string>& mirrors) {
  return fmt::format("{} {}", job, fmt::join(mirrors, " "));
}

std::vector<std::pair<unsigned, RecordedFile>> aged_files_in(const std::string& body) {
  std::vector<std::pair<unsigned, RecordedFile>> files;
  std::istringstream lines(body);
  unsigned age = 0;
  for (RecordedFile file; std::getline((lines >> age >> file.mirror).ignore(), file.path);) {
    files.emplace_back(age, file);
  }
  return files;
}

}  // namespace

RecordedSet RecordedSets::find(const std::string& job, const std::vector<std::string>& mirrors) {
  const std::lock_guard lock(mutex_);
  RecordedSet set;
  for (auto& [age, file] : aged_files_in(files_.read(key_of(job, mirrors)))) {
    if (file.mirror < mirrors.size()) {
      set.push_back(std::move(file));
    }
  }
  return set;
}

void RecordedSets::learn(const std::string& job, const std::vector<std::string>& mirrors,
                         const RecordedSet& used) {
  std::string body;
  std::set<std::string> seen;
  const auto add = [&](unsigned age, const RecordedFile& file) {
    if (age < age_limit && seen.size() < FilesUsed::limit && seen.insert(file.path).second) {
      body += fmt::format("{} {} {}\n", age, file.mirror, file.path);
    }
  };
  for (const RecordedFile& file : used) {
    add(0, file);
  }
  const std::lock_guard lock(mutex_);
  const std::string key = key_of(job, mirrors);
  for (const auto& [age, file] : aged_files_in(files_.read(key))) {
    add(age + 1, file);
  }
  files_.write(key, body);
}

}  // namespace drover
