// Jobs for tests that don't care how they are written.
#pragma once

#include "messages/job.hpp"

namespace drover::test {

inline std::vector<Step> scripts(const std::vector<std::string>& texts) {
  std::vector<Step> steps;
  steps.reserve(texts.size());
  for (const std::string& text : texts) {
    steps.push_back({ShellStep{text}});
  }
  return steps;
}

inline Job shell_job(const std::string& name, const std::string& script = "true") {
  return {{.steps = scripts({script})}, name};
}

}  // namespace drover::test
