#include "messages/job.hpp"
#include <algorithm>
#include "messages/team.hpp"

namespace drover {

Variables Job::default_parameters() const {
  Variables defaults;
  for (const auto& [key, parameter] : parameters) {
    defaults.emplace(key, parameter.default_value);
  }
  return defaults;
}

std::vector<const Work*> Job::works() const {
  std::vector<const Work*> found;
  for (const Stage& stage : stages) {
    found.push_back(&stage);
  }
  return found.empty() ? std::vector<const Work*>{this} : found;
}

std::vector<Work*> Job::works_and_defaults() {
  std::vector<Work*> found{this};
  for (Stage& stage : stages) {
    found.push_back(&stage);
  }
  return found;
}

std::vector<std::string> Job::all(std::vector<std::string> Work::*list) const {
  std::vector<std::string> found;
  std::set<std::string_view> seen;
  for (const Work* work : works()) {
    for (const std::string& item : work->*list) {
      if (seen.insert(item).second) {
        found.push_back(item);
      }
    }
  }
  return found;
}

std::set<std::string> Job::certain_secrets() const {
  std::set<std::string> found;
  for (const Stage& stage : stages) {
    if (stage.when.empty() && stage.run_on != RunOn::failure) {
      found.insert(stage.secrets.begin(), stage.secrets.end());
    }
  }
  return stages.empty() ? std::set(secrets.begin(), secrets.end()) : found;
}

std::vector<std::string> Job::secrets_of_master() const {
  std::set<std::string> found;
  for (const Notification& notification : notify) {
    found.insert(notification.url_secret);
  }
  if (source) {
    const Forge forge = source->forge.value_or(Forge());
    found.insert({source->credentials, forge.token, forge.webhook_secret});
  }
  found.erase("");
  return {found.begin(), found.end()};
}

std::vector<std::string> Job::all_secrets() const {
  std::vector<std::string> found = all(&Work::secrets);
  std::ranges::move(secrets_of_master(), std::back_inserter(found));
  for (std::string& secret : found) {
    secret = secret_id(team, secret);
  }
  return found;
}

std::vector<ClassPath> Job::class_paths() const {
  std::vector<ClassPath> found;
  for (const Work* work : works()) {
    for (const JavaStep* java : work->steps_of_kind<JavaStep>()) {
      found.push_back(java->class_path);
    }
  }
  return found;
}

}  // namespace drover
