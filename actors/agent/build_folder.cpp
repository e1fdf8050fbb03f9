#include "actors/agent/build_folder.hpp"

#include <nlohmann/json.hpp>

#include "messages/build_json.hpp"

namespace drover {
namespace {

using nlohmann::json;

constexpr int format = 1;

std::optional<json> read_document(const fs::path& file) {
  json document = json::parse(read_file_if_exists(file).value_or(""), nullptr, false);
  if (document.is_object() && document.value("format", 0) == format) {
    return document;
  }
  return std::nullopt;
}

template <class T>
void put(json& document, const char* key, const std::optional<T>& value) {
  if (value) {
    document[key] = *value;
  }
}

template <class T>
void get(const json& document, const char* key, std::optional<T>& value) {
  if (document.contains(key)) {
    value = document[key].get<T>();
  }
}

json stage_of(const Assignment& assignment) {
  json inputs = json::array();
  for (const Input& input : assignment.inputs) {
    inputs.push_back(
        {{"stage", input.stage}, {"sha256", input.digest.hex()}, {"size", input.size}});
  }
  const auto& [slot, starts_clean, is_used] = assignment.workspace;
  return {{"name", assignment.name.stage},
          {"attempt", assignment.name.attempt},
          {"position", assignment.name.position},
          {"outputs", assignment.outputs},
          {"inputs", inputs},
          {"is_handed_on", assignment.is_handed_on},
          {"workspace", {{"slot", slot}, {"starts_clean", starts_clean}, {"is_used", is_used}}},
          {"lease_ms", assignment.lease.count()},
          {"commits", assignment.commits}};
}

void read_stage(const json& stage, Assignment& assignment) {
  stage.at("name").get_to(assignment.name.stage);
  stage.at("attempt").get_to(assignment.name.attempt);
  stage.at("position").get_to(assignment.name.position);
  stage.at("outputs").get_to(assignment.outputs);
  for (const json& input : stage.at("inputs")) {
    assignment.inputs.push_back({input.at("stage"),
                                 Digest::from_hex(input.at("sha256").get<std::string>()).value(),
                                 input.at("size")});
  }
  stage.at("is_handed_on").get_to(assignment.is_handed_on);
  const json& workspace = stage.at("workspace");
  assignment.workspace = {workspace.at("slot"), workspace.at("starts_clean"),
                          workspace.at("is_used")};
  assignment.lease = Duration(stage.at("lease_ms").get<Duration::rep>());
  stage.at("commits").get_to(assignment.commits);
}

json sandbox_of(const Plan& plan) {
  json paths = json::array();
  for (const fs::path& path : plan.sandbox_paths) {
    paths.push_back(path.string());
  }
  return {{"always", plan.is_always_sandboxed},
          {"paths", paths},
          {"is_from_repository", plan.assignment.is_from_repository},
          {"master_home", plan.assignment.master_home}};
}

void read_sandbox(const json& sandbox, Plan& plan) {
  sandbox.at("always").get_to(plan.is_always_sandboxed);
  for (const json& path : sandbox.at("paths")) {
    plan.sandbox_paths.emplace_back(path.get<std::string>());
  }
  sandbox.at("is_from_repository").get_to(plan.assignment.is_from_repository);
  sandbox.at("master_home").get_to(plan.assignment.master_home);
}

}  // namespace

void BuildFolder::write_plan(const Plan& plan) const {
  replace_file(path_ / "plan.json",
               to_text({{"format", format},
                        {"id", plan.assignment.id},
                        {"job", plan.assignment.name.job},
                        {"number", plan.assignment.name.number},
                        {"definition", plan.assignment.definition},
                        {"parameters", plan.assignment.parameters},
                        {"master_url", plan.assignment.master_url},
                        {"agent", plan.agent},
                        {"labels", plan.labels},
                        {"executor", plan.executor},
                        {"workspace", plan.workspace.string()},
                        {"spool_limit", plan.spool_limit},
                        {"open_file_limit", plan.open_file_limit},
                        {"tools", plan.assignment.tools},
                        {"cache", plan.cache.string()},
                        {"stage", stage_of(plan.assignment)},
                        {"sandbox", sandbox_of(plan)}}),
               0600);
}

std::optional<Plan> BuildFolder::read_plan() const {
  const auto document = read_document(path_ / "plan.json");
  if (!document) {
    return std::nullopt;
  }
  const json& plan = *document;
  Plan read{{plan.at("id"),
             {plan.at("job"), plan.at("number")},
             plan.at("definition"),
             plan.at("parameters"),
             plan.at("master_url"),
             {},
             plan.value("tools", std::vector<ToolVersion>())},
            plan.at("agent"),
            plan.at("labels"),
            plan.at("executor"),
            plan.at("workspace").get<std::string>(),
            plan.at("spool_limit"),
            plan.at("open_file_limit"),
            plan.value("cache", ""),
            outputs(),
            !plan.contains("cache")};
  if (plan.contains("stage")) {
    read_stage(plan.at("stage"), read.assignment);
  }
  if (plan.contains("sandbox")) {
    read_sandbox(plan.at("sandbox"), read);
  }
  return read;
}

std::string progress_text(const KeeperProgress& progress) {
  json document{{"format", format},
                {"steps", progress.steps},
                {"artifacts_size", progress.artifacts_size},
                {"report_size", progress.report_size},
                {"commits", progress.commits},
                {"outputs", progress.outputs}};
  put(document, "current", progress.current);
  put(document, "outcome", progress.outcome);
  put(document, "log_size", progress.log_size);
  return to_text(document);
}

void BuildFolder::write_progress(const KeeperProgress& progress) const {
  replace_file(this->progress(), progress_text(progress));
}

KeeperProgress BuildFolder::read_progress() const {
  KeeperProgress progress;
  if (const auto document = read_document(this->progress())) {
    document->at("steps").get_to(progress.steps);
    get(*document, "current", progress.current);
    get(*document, "outcome", progress.outcome);
    get(*document, "log_size", progress.log_size);
    progress.artifacts_size = document->value("artifacts_size", ByteOffset{});
    progress.report_size = document->value("report_size", ByteOffset{});
    progress.commits = document->value("commits", Variables());
    progress.outputs = document->value("outputs", Variables());
  }
  return progress;
}

void BuildFolder::write_commits(const Variables& commits) const {
  replace_file(path_ / "commits", to_text({{"format", format}, {"commits", commits}}));
}

Variables BuildFolder::read_commits() const {
  const auto document = read_document(path_ / "commits");
  return document ? document->at("commits").get<Variables>() : Variables();
}

}  // namespace drover
