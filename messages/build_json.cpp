#include "messages/build_json.hpp"

#include <nlohmann/json.hpp>

namespace drover {

void to_json(nlohmann::json& json, const Traffic& traffic) {
  json = {{"round_trips", traffic.round_trips}, {"bytes", traffic.bytes}};
}

void from_json(const nlohmann::json& json, Traffic& traffic) {
  traffic = {json.at("round_trips"), json.at("bytes")};
}

void to_json(nlohmann::json& json, const ToolVersion& tool) {
  json = {{"name", tool.name},
          {"listing", tool.listing.hex()},
          {"listing_size", tool.listing_size},
          {"homes", tool.homes},
          {"options_variable", tool.options_variable}};
}

void from_json(const nlohmann::json& json, ToolVersion& tool) {
  tool = {json.at("name"), Digest::from_hex(json.at("listing").get<std::string>()).value(),
          json.at("listing_size"), json.at("homes"), json.at("options_variable")};
}

void to_json(nlohmann::json& json, const StepRecord& step) {
  json = {
      {"index", step.index}, {"exit_code", step.exit_code}, {"duration_ms", step.duration.count()}};
  if (!step.name.empty()) {
    json["name"] = step.name;
  }
  if (step.log_to != ByteOffset{}) {
    json["log"] = {{"from", step.log_from}, {"to", step.log_to}};
  }
  if (step.is_java) {
    json["classes"] = step.classes;
  }
  if (!step.commit.empty()) {
    json["git"] = {{"commit", step.commit}, {"branch", step.branch}};
  }
}

void from_json(const nlohmann::json& json, StepRecord& step) {
  step = {.index = json.at("index"),
          .exit_code = json.at("exit_code"),
          .duration = Duration(json.at("duration_ms").get<Duration::rep>()),
          .is_java = json.contains("classes"),
          .name = json.value("name", "")};
  if (step.is_java) {
    step.classes = json["classes"];
  }
  if (json.contains("log")) {
    step.log_from = json["log"].at("from");
    step.log_to = json["log"].at("to");
  }
  if (json.contains("git")) {
    step.commit = json["git"].at("commit");
    step.branch = json["git"].at("branch");
  }
}

void to_json(nlohmann::json& json, const Outcome& outcome) {
  json = {
      {"result", name_of(outcome.result)}, {"exit_code", outcome.exit_code}, {"why", outcome.why}};
}

void from_json(const nlohmann::json& json, Outcome& outcome) {
  outcome = {from_name<BuildResult>(json.at("result").get<std::string>()).value(),
             json.at("exit_code"), json.at("why")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, commit, author, email, subject)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PullRequest, branch, target, is_from_fork)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AttemptName, job, number, stage, attempt, position)

void to_json(nlohmann::json& json, const Revision& revision) {
  json = {{"ref", revision.ref},
          {"commit", revision.commit},
          {"merged_into", revision.merged_into},
          {"is_trusted", revision.is_trusted},
          {"changes", revision.changes},
          {"fault", revision.fault}};
  if (revision.pull_request) {
    json["pull_request"] = *revision.pull_request;
  }
  if (revision.paths) {
    json["paths"] = *revision.paths;
  }
}

void from_json(const nlohmann::json& json, Revision& revision) {
  revision = {.ref = json.at("ref"),
              .commit = json.at("commit"),
              .merged_into = json.at("merged_into"),
              .is_trusted = json.at("is_trusted"),
              .changes = json.at("changes"),
              .fault = json.at("fault")};
  if (json.contains("pull_request")) {
    json["pull_request"].get_to(revision.pull_request.emplace());
  }
  if (json.contains("paths")) {
    json["paths"].get_to(revision.paths.emplace());
  }
}

void to_json(nlohmann::json& json, const Upstream& upstream) {
  json = {{"id", upstream.build.id},
          {"job", upstream.build.name.job},
          {"number", upstream.build.name.number},
          {"commit", upstream.commit},
          {"inputs", nlohmann::json::array()}};
  for (const auto& [input, maker] : upstream.inputs) {
    json["inputs"].push_back({{"stage", input.stage},
                              {"sha256", input.digest.hex()},
                              {"size", input.size},
                              {"maker", maker}});
  }
}

void from_json(const nlohmann::json& json, Upstream& upstream) {
  upstream = {{json.at("id"), {json.at("job"), json.at("number")}}, json.at("commit")};
  for (const nlohmann::json& input : json.at("inputs")) {
    upstream.inputs.emplace_back(
        Input{input.at("stage"), Digest::from_hex(input.at("sha256").get<std::string>()).value(),
              input.at("size")},
        input.at("maker").get<AttemptName>());
  }
}

std::string to_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace drover
