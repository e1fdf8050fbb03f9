#include "actors/admin/examination.hpp"

#include <nlohmann/json.hpp>

namespace drover {

ExaminedActor::ExaminedActor(ActorStatus given) : status(std::move(given)) {
  using Json = nlohmann::json;
  const auto is_at_top = [](int depth, Json::parse_event_t, const Json&) { return depth <= 1; };
  const Json state = Json::parse(status.state, is_at_top, false);
  for (const auto& [key, value] : state.items()) {
    if (value.is_number()) {
      numbers_[key] = value.get<double>();
    } else if (value.is_string()) {
      texts_[key] = value.get<std::string>();
    }
  }
}

double ExaminedActor::number(const std::string& key) const {
  constexpr double largest_exact = 0x1p53;
  return numbers_.contains(key) ? std::clamp(numbers_.at(key), 0.0, largest_exact) : 0;
}

std::string ExaminedActor::text(const std::string& key) const {
  return texts_.contains(key) ? texts_.at(key) : "";
}

Waiting survey_queue(const std::function<std::vector<BuildRecord>(const BuildQuery&)>& list) {
  Waiting waiting;
  for (const BuildState state : {BuildState::queued, BuildState::running}) {
    BuildQuery query{.state = state, .limit = 100};
    for (auto page = list(query); !page.empty(); page = list(query)) {
      for (const BuildRecord& build : page) {
        for (const AttemptRecord& attempt : build.attempts) {
          if (attempt.state == BuildState::queued) {
            waiting[Want(attempt.labels, attempt.needs)] = build.name;
          }
        }
      }
      query.before = page.back().id;
    }
  }
  return waiting;
}

std::vector<Lack> find_lacks(const std::vector<JobRecord>& jobs,
                             const std::vector<ToolRecord>& tools,
                             const std::vector<MirrorRecord>& mirrors,
                             const std::vector<std::string>& secrets) {
  std::vector<Lack> lacks;
  const auto look_for = [&](const char* kind, auto names_in, const auto& present, auto name_of) {
    for (const auto& [job, enabled, next_number] : jobs) {
      for (const std::string& name : std::invoke(names_in, job)) {
        if (enabled && std::ranges::count(present, name, name_of) == 0) {
          lacks.push_back({job.name, kind, name});
        }
      }
    }
  };
  look_for(
      "tool", [](const Job& job) { return job.all(&Work::tools); }, tools,
      [](const ToolRecord& tool) { return tool.current.name; });
  look_for(
      "mirror", [](const Job& job) { return job.all(&Work::mirrors); }, mirrors,
      &MirrorRecord::name);
  look_for("secret", &Job::all_secrets, secrets, std::identity());
  return lacks;
}

const ExaminedActor* Examination::storage() const {
  const auto found = std::ranges::find(actors, "master/storage",
                                       [](const ExaminedActor& actor) { return actor.status.id; });
  return found == actors.end() ? nullptr : &*found;
}

std::vector<const ExaminedActor*> Examination::on_master(std::string_view kind) const {
  auto found = of_kind(kind);
  std::erase_if(found, [](const ExaminedActor* actor) { return actor->status.node != "master"; });
  return found;
}

std::vector<const ExaminedActor*> Examination::of_kind(std::string_view kind) const {
  std::vector<const ExaminedActor*> found;
  for (const ExaminedActor& actor : actors) {
    if (actor.status.kind == kind && actor.status.answered) {
      found.push_back(&actor);
    }
  }
  return found;
}

}  // namespace drover
