#include "actors/agent/keeper/checkout.hpp"

#include <algorithm>
#include <sstream>

#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::string_view script =
#include "checkout.sh.inc"
    ;

}  // namespace

std::vector<std::string> prepare_checkout(const GitStep& step, const Environment& environment,
                                          const Variables& secrets, const fs::path& step_folder) {
  const fs::path folder = expand_variables(step.folder, environment);
  if (folder.is_absolute() || std::count(folder.begin(), folder.end(), "..") > 0) {
    throw Error(Error::Kind::invalid, "the folder of a git step must be below the workspace");
  }
  const std::string url = expand_variables(step.url, environment);
  for (const auto& [name, value] : secrets) {
    if (url != step.url && url.find(value) != std::string::npos) {
      throw Error(Error::Kind::invalid, "git would store the URL, which holds the secret " + name +
                                            "; name that as the step's \"credentials\" instead");
    }
  }
  const fs::path file = step_folder / "script";
  File(file, O_WRONLY | O_CREAT | O_TRUNC, 0700).write(script);
  return {"/bin/sh",
          file.string(),
          url,
          expand_variables(step.ref, environment),
          std::to_string(step.depth),
          step.submodules ? "yes" : "",
          ("." / folder).string(),
          step.credentials,
          (step_folder / "checkout").string()};
}

void read_checkout(const fs::path& step_folder, StepRecord& record) {
  std::istringstream(read_file_if_exists(step_folder / "checkout").value_or("")) >> record.commit >>
      record.branch;
}

}  // namespace drover
