#include "config/settings/agent_settings.hpp"

#include <fmt/core.h>

#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {

constexpr std::size_t label_limit = 1000;
constexpr std::uint32_t executor_limit = 1000;

void check_offer(const std::vector<std::string>& labels, std::uint32_t executors) {
  if (labels.size() > label_limit) {
    throw Error(Error::Kind::invalid,
                fmt::format("an agent may have {} labels at most", label_limit));
  }
  if (executors < 1 || executors > executor_limit) {
    throw Error(Error::Kind::invalid, fmt::format("an agent must have 1 to {} executors, not {}",
                                                  executor_limit, executors));
  }
  for (const std::string& label : labels) {
    check_label(label);
  }
}

}  // namespace drover
