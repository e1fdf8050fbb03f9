#include "actors/node/workspace_name.hpp"

#include <algorithm>

#include "actors/platform/hash.hpp"
#include "messages/revision.hpp"

namespace drover {
namespace {

constexpr std::size_t readable_bytes = 24;
constexpr std::size_t job_digits = 6;
constexpr std::size_t ref_digits = 16;

std::string mark_of(const std::string& job) {
  return "-" + Digest{sha256(job)}.hex().substr(0, job_digits);
}

}  // namespace

std::string workspace_name(const std::string& job, const std::string& ref) {
  if (ref.empty()) {
    return job;
  }
  std::string readable = short_name_of(ref).substr(0, readable_bytes);
  std::ranges::replace_if(
      readable, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return job + "-" + readable + mark_of(job) + Digest{sha256(ref)}.hex().substr(0, ref_digits);
}

bool is_workspace_name_of(const std::string& job, const std::string& name) {
  return name == job ||
         (name.starts_with(job + "-") &&
          name.substr(0, name.size() - std::min(name.size(), ref_digits)).ends_with(mark_of(job)));
}

}  // namespace drover
