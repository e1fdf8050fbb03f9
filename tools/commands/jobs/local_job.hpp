// A job as the submitting machine has it: its definition, and the files behind its class paths.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "actors/jars/class_path_resolver.hpp"
#include "messages/job.hpp"
#include "tools/cli/remote.hpp"

namespace drover::cli {

class LocalJob {
 public:
  /// Reads a job file, says what is suspect in it, and finds its jars. Throws Error if the file
  /// or a jar is wrong.
  explicit LocalJob(const fs::path& file);
  /// The job "adhoc", which runs a program with exactly these words.
  explicit LocalJob(const std::vector<std::string>& program);

  const Job& job() const { return job_; }
  /// Sends the jars that the master lacks. A job without any costs no request.
  void upload_jars(Remote& master) const;

 private:
  Job job_;
  ClassPathResolver resolver_;
  std::map<Digest, fs::path> jars_;  ///< An exported job has none here.
};

/// A sentence on how the job differs from the master's of that name. Empty if it doesn't, or is
/// new.
std::string changes_on_master(Remote& master, const Job& job);

/// The jobs in the files that one command names.
class JobFiles {
 public:
  /// Throws an Error that names the file if it is wrong, or if its job would replace that of an
  /// earlier file.
  const Job& read(const std::string& file);
  const std::list<LocalJob>& jobs() const { return jobs_; }

 private:
  std::list<LocalJob> jobs_;
  std::map<std::string, std::pair<std::string, const Job*>> first_files_;  ///< By the job's name.
};

/// As the master has it now, or had it at that version.
Job fetch_job(Remote& master, const std::string& name, std::optional<std::uint64_t> version = {});

}  // namespace drover::cli
