#include "tools/jenkins/cause.hpp"

namespace drover::jenkins {

Object cause_of(const std::string& cause) {
  constexpr std::string_view after = "after ";
  const Property description{"shortDescription", "Started by " + cause};
  if (const auto mark = cause.find('#'); cause.starts_with(after) && mark != std::string::npos) {
    const std::string job = cause.substr(after.size(), mark - after.size());
    return {"hudson.model.Cause$UpstreamCause",
            {description,
             {"upstreamProject", job},
             {"upstreamBuild", http::parse_number("a build's number", cause.substr(mark + 1))},
             {"upstreamUrl", "job/" + http::percent_encode(job) + "/"}}};
  }
  if (cause == "cron schedule") {
    return {"hudson.triggers.TimerTrigger$TimerTriggerCause", {description}};
  }
  if (!cause.empty() && cause.find(' ') == std::string::npos) {  // A token's name has no space.
    return {"hudson.model.Cause$UserIdCause",
            {description, {"userId", cause}, {"userName", cause}}};
  }
  return {"hudson.model.Cause", {description}};
}

}  // namespace drover::jenkins
