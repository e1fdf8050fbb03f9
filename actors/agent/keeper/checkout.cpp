#include "actors/agent/keeper/checkout.hpp"

#include <algorithm>

#include "actors/agent/plan.hpp"
#include "actors/platform/hash.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t result_bytes = 4 * kibibyte;
constexpr auto source_variable = "SOURCE_CREDENTIALS";

constexpr std::string_view script =
#include "checkout.sh.inc"
    ;

}  // namespace

Checkout::Checkout(GitStep step, const Environment& environment, const Variables& secrets,
                   fs::path script_file, fs::path result_file)
    : step_(std::move(step)),
      script_file_(std::move(script_file)),
      result_file_(std::move(result_file)) {
  if (step_.is_source && secrets.contains(source_secret)) {
    step_.credentials = source_variable;
  }
  step_.folder = folder_below_workspace(step_.folder, environment).string();
  step_.ref = expand_variables(step_.ref, environment);
  const std::string written = std::exchange(step_.url, expand_variables(step_.url, environment));
  for (const auto& [name, value] : secrets) {
    if (step_.url != written && step_.url.find(value) != std::string::npos) {
      throw Error(Error::Kind::invalid, "git would store the URL, which holds the secret " + name +
                                            "; name that as the step's \"credentials\" instead");
    }
  }
  File(script_file_, O_WRONLY | O_CREAT | O_TRUNC, 0700).write(script);
}

Environment Checkout::environment_of_source(const Variables& secrets) {
  Environment environment = inherited_environment();
  if (secrets.contains(source_secret)) {
    environment[source_variable] = secrets.at(source_secret);
  }
  return environment;
}

std::string Checkout::key(const std::optional<std::string>& result) const {
  const std::string found = result ? result->substr(result->find(' ') + 1) : "origin/" + step_.ref;
  const Digest digest{sha256(step_.url + '\0' + (found.empty() ? step_.ref : found))};
  return digest.hex().substr(0, 32);
}

std::vector<std::string> Checkout::command(const std::optional<std::string>& result) const {
  return {"/bin/sh",
          script_file_.string(),
          step_.url,
          result ? result->substr(0, result->find(' ')) : step_.ref,
          std::to_string(step_.depth),
          step_.submodules ? "yes" : "",
          (fs::path(".") / step_.folder).string(),
          step_.credentials,
          result_file_.string(),
          step_.merge_into};
}

std::string Checkout::result() const {
  const std::string line = File(result_file_, O_RDONLY).read_at(0, result_bytes);
  return line.substr(0, line.find('\n'));
}

}  // namespace drover
