#include "tools/import/draft.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "actors/platform/process.hpp"
#include "config/labels.hpp"
#include "config/wording.hpp"
#include "tools/import/groovy/calls.hpp"
#include "tools/import/limits.hpp"
#include "tools/import/yaml.hpp"

namespace drover::import {
namespace {

constexpr std::size_t room_for_a_number = 8;

/// Each run of other letters becomes one `filler`, and none stands at either end.
std::string keeping_only(std::string text, std::string_view signs, char filler) {
  std::ranges::replace_if(
      text,
      [&](unsigned char letter) {
        return std::isalnum(letter) == 0 && signs.find(static_cast<char>(letter)) == signs.npos;
      },
      filler);
  text.erase(std::unique(text.begin(), text.end(),
                         [&](char one, char next) { return one == filler && next == filler; }),
             text.end());
  return boost::trim_copy_if(text, [&](char letter) { return letter == filler || letter == '.'; });
}

/// `wish`, or else that with a number.
std::string free_name(const std::string& wish, const std::string& joint,
                      const std::function<bool(const std::string&)>& is_free) {
  std::string name = wish;
  for (int number = 2; !is_free(name); ++number) {
    name = wish + joint + std::to_string(number);
  }
  return name;
}

bool is_gap(const Json& step) { return step.contains("#"); }

bool is_sure_to_fail(const Json& keys) {
  const Json steps = keys.value("steps", Json::array());
  return !keys.contains("when") && !keys.contains("allow_failure") && !keys.contains("run_on") &&
         std::any_of(steps.begin(), steps.end(), is_gap);
}

}  // namespace

void add_once(Json& list, const Json& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) {
    list.push_back(item);
  }
}

std::string valid_name(const std::string& name) {
  const std::string kept =
      keeping_only(name, "_.", '-').substr(0, limits::name_length - room_for_a_number);
  return kept.empty() ? "unnamed" : kept;
}

Text Text::plain(const std::string& text) { return text.empty() ? Text() : Text{{{text}}}; }

void Text::append(const Text& more) {
  for (const Piece& piece : more.pieces) {
    if (!piece.is_variable && !pieces.empty() && !pieces.back().is_variable) {
      pieces.back().text += piece.text;
    } else {
      pieces.push_back(piece);
    }
    if (pieces.size() > limits::exec_list_length ||
        pieces.back().text.size() > limits::exec_string_bytes) {
      give_up("a text that is too long");
    }
  }
}

Text Text::with(const std::map<std::string, Text>& definitions) const {
  Text whole;
  for (const Piece& piece : pieces) {
    const auto found = piece.is_variable ? definitions.find(piece.text) : definitions.end();
    whole.append(found == definitions.end() ? Text{{piece}} : found->second);
  }
  return whole;
}

bool Text::has_variables() const { return std::ranges::any_of(pieces, &Piece::is_variable); }

std::string Text::spelled() const {
  std::string whole;
  for (const auto& [text, is_variable] : pieces) {
    whole += is_variable ? "${" + text + "}" : text;
  }
  return whole;
}

Draft::Draft(std::string file, const Request& request) : file_(std::move(file)) {
  if (!request.name.empty()) {
    keys["name"] = valid_name(request.name);
  }
  if (!request.source_url.empty()) {
    keys["source"]["url"] = request.source_url;
  }
}

Json Draft::gap(std::size_t line, std::string_view source, const std::string& what) {
  told_.gaps.push_back({line, wording::excerpt(what, limits::title_bytes * 2)});
  spend(source.size());
  const std::string words =
      fmt::format("{}:{}: not imported: {}", file_, line, told_.gaps.back().what);
  return {{"#", source},
          {"name", fmt::format("line {} is not imported", line)},
          {"sh", fmt::format("echo {}; exit 1", shell_word(words))}};
}

void Draft::attempt(std::size_t line, std::string_view source,
                    const std::function<void()>& translate) {
  if (const auto done = result_of(translate); !done) {
    gate_.push_back(gap(line, source, done.error().what()));
  }
}

void Draft::note(const std::string& difference) {
  if (std::ranges::count(told_.notes, difference) == 0) {
    told_.notes.push_back(difference);
  }
}

std::string Draft::secret(const std::string& origin, const std::string& wish) {
  std::string stem = keeping_only(wish, "", '_').substr(0, limits::name_length);
  stem.insert(0, stem.empty() || std::isdigit(stem.front()) != 0 ? "SECRET_" : "");
  std::string name = free_name(stem, "_", [&](const std::string& one) {
    const auto is_in = [&](const char* key) {
      return keys.contains(key) && keys[key].contains(one);
    };
    return secrets_.contains(one) ? secrets_[one] == origin : !is_in("parameters") && !is_in("env");
  });
  secrets_[name] = origin;
  return name;
}

std::string Draft::tool(const std::string& name) {
  return tools_
      .emplace(free_name(valid_name(name), "-",
                         [&](const std::string& one) {
                           return !tools_.contains(one) || tools_[one] == name;
                         }),
               name)
      .first->first;
}

std::string Draft::labels(const std::string& expression) {
  LabelExpression::parse(expression);
  if (!expression.empty()) {
    labels_.insert(expression);
  }
  return expression;
}

void Draft::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ > limits::import_result_bytes) {
    throw Error(Error::Kind::too_large, "the job would be too large");
  }
}

std::string Draft::add(Stage stage) {
  if (stages_.size() >= limits::stages) {
    give_up(fmt::format("more than {} stages", limits::stages));
  }
  std::string name = wording::escape(stage.keys.value("name", ""));
  for (const auto& [odd, usual] : {std::pair{'[', '('}, {']', ')'}, {'/', '-'}}) {
    std::ranges::replace(name, odd, usual);
  }
  name = boost::trim_copy_if(
      std::string(wording::cut_text(name, limits::title_bytes - room_for_a_number)),
      boost::is_any_of(" -"));
  name = free_name(name.empty() ? "stage" : name, " ",
                   [this](const std::string& one) { return !stage_names_.contains(one); });
  stage.keys["name"] = *stage_names_.insert(name).first;
  for (auto& [stash_name, stash] : stashes) {
    stash.stage = stash.stage.empty() ? name : stash.stage;
  }
  if (stage.is_shared && !(stage.keys.contains("when") && stage.files == Files::checkout)) {
    shared_files = stage.files;
  }
  has_worked = has_worked || stage.has_worked();
  spend(stage.keys.dump(-1, ' ', false, Json::error_handler_t::replace).size());
  stages_.push_back(std::move(stage));
  return name;
}

void Draft::add_as_whole(const Stage& stage) { keys.update(stage.keys, true); }

Json Draft::reminder(const std::string& comment) const {
  const std::string words = fmt::format("{}:{} is not imported", file_, told_.gaps.front().line);
  return {{"#", comment}, {"sh", fmt::format("echo {}; exit 1", shell_word(words))}};
}

/// So that no build of a job that lacks something can pass.
void Draft::add_gate() {
  for (Stage& stage : stages_) {  // A post without its variables could do harm.
    if (!gate_.empty() && stage.keys.contains("run_on") && stage.has_worked()) {
      Json& steps = stage.keys["steps"];
      steps.insert(steps.begin(),
                   reminder("Remove this together with the stage \"not imported\"."));
    }
  }
  if (gate_.empty() && !told_.gaps.empty() && !is_sure_to_fail(keys) &&
      std::ranges::none_of(stages_, is_sure_to_fail, &Stage::keys)) {
    gate_.push_back(reminder("Remove this once the steps that are not imported have been mended."));
  }
  if (stages_.empty()) {
    const Json own = keys.value("steps", Json::array());
    gate_.insert(gate_.end(), own.begin(), own.end());
    keys["steps"] = gate_.empty() ? Json::array({{{"sh", "true"}}}) : gate_;
  } else if (!gate_.empty()) {
    const std::string name = free_name("not imported", " ", [this](const std::string& one) {
      return !stage_names_.contains(one);
    });
    for (Stage& stage : stages_) {
      stage.keys["needs"] = stage.keys["needs"].empty() ? Json::array({name}) : stage.keys["needs"];
    }
    stages_.insert(stages_.begin(),
                   Stage{.keys = {{"name", name}, {"needs", Json::array()}, {"steps", gate_}}});
  }
}

/// Leaves out what is the default, and adds what a stage would otherwise override.
void Draft::settle_stage(std::size_t index, bool has_source) {
  Json& own = stages_[index].keys;
  if (own["needs"] ==
      (index == 0 ? Json::array() : Json::array({stages_[index - 1].keys["name"]}))) {
    own.erase("needs");
  }
  for (const char* key : {"secrets", "tools"}) {
    for (const Json& item : own.contains(key) ? keys.value(key, Json()) : Json()) {
      add_once(own[key], item);
    }
  }
  if (!has_source || own.value("checkout", Json()) == keys.value("checkout", Json(true))) {
    own.erase("checkout");
  }
  const auto would_hand_on = [&](const Stage& earlier) {
    return earlier.keys.contains("artifacts") &&
           !(earlier.is_shared && stages_[index].is_shared && !own.contains("clean"));
  };
  if (!own.contains("inputs") &&
      std::ranges::any_of(std::span(stages_).first(index), would_hand_on)) {
    own["inputs"] = Json::array();
  }
  if (own.value("steps", Json()).empty()) {
    own["steps"] = Json::array({{{"sh", "true"}}});
  }
}

std::vector<std::string> Draft::chores(bool lacks_source) const {
  std::vector<std::string> all;
  if (lacks_source) {
    all.emplace_back("give the job its repository, as `source: {url: URL}` or with --source");
  }
  for (const auto& [name, origin] : secrets_) {
    all.push_back(fmt::format("set the secret {} to {}", name, origin));
  }
  for (const auto& [name, origin] : tools_) {
    all.push_back(fmt::format("add the tool {}", name));
  }
  for (const std::string& expression : labels_) {
    all.push_back("have an agent that matches " + expression);
  }
  for (const std::string& name : variables_) {
    all.push_back(fmt::format("set the variable {} in `env`, or on the agents", name));
  }
  return all;
}

Imported Draft::finish() {
  spend(0);
  const bool has_source =
      keys.contains("source") || needs_source || !(skips_checkout || has_own_git);
  if (has_source && skips_checkout) {
    keys["checkout"] = false;
  }
  add_gate();
  if (std::ranges::count_if(stages_, &Stage::is_shared) < 2 &&
      std::ranges::none_of(
          stages_, [](const Stage& one) { return one.is_shared && one.keys.contains("matrix"); })) {
    keys.erase("workspace");
  }
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    settle_stage(index, has_source);
    keys["stages"].push_back(stages_[index].keys);
  }
  std::ranges::stable_sort(told_.gaps, {}, &Gap::line);
  told_.chores = chores(has_source && !keys.contains("source"));
  told_.job_file = write_yaml(keys) +
                   (told_.gaps.empty() || functions.empty() ? "" : "\n" + as_comment(functions));
  return std::move(told_);
}

}  // namespace drover::import
