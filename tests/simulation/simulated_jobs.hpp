// The jobs that the simulation's users submit, and what must never run at the same time.
#pragma once

#include "config/jobs/job_file.hpp"
#include "messages/assignment.hpp"

namespace drover::test {

/// The last two take their locks in opposite orders.
inline const std::vector<Job>& simulated_jobs() {
  static const std::vector<Job> jobs{parse_job_file("steps: [{sh: x}]", "plain.yaml"),
                                     parse_job_file(R"(
lock: A
retry: {failure: 1, lost: 1}
stages:
  - {name: make, steps: [{sh: x}]}
  - {name: B, lock: B, matrix: {N: [1, 2]}, fail_fast: true, steps: [{sh: x}]}
  - {name: ship, run_on: always, approval: Go, steps: [{sh: x}]}
)",
                                                    "A.yaml"),
                                     parse_job_file(R"(
lock: B
workspace: shared
stages:
  - {name: make, steps: [{sh: x}]}
  - {name: A, needs: [], lock: A, steps: [{sh: x}]}
)",
                                                    "B.yaml")};
  return jobs;
}

/// A job or a stage that has a lock is named after it. Each lock maps to those who hold it.
inline std::map<std::string, std::set<std::string>> lock_holders(
    const std::vector<Assignment>& running) {
  std::map<std::string, std::set<std::string>> holders;
  for (const Assignment& attempt : running) {
    for (const std::string lock : {"A", "B"}) {
      if (attempt.name.job == lock) {
        holders[lock].insert(attempt.name.build().text());
      } else if (attempt.name.stage.starts_with(lock)) {
        holders[lock].insert(attempt.name.text());
      }
    }
  }
  return holders;
}

}  // namespace drover::test
