#include "tools/import/jenkinsfile/jenkinsfile.hpp"

#include <fmt/format.h>

#include "config/rules.hpp"
#include "tools/import/jenkinsfile/directives.hpp"
#include "tools/import/jenkinsfile/post.hpp"
#include "tools/import/jenkinsfile/stages.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {
namespace {

using enum Token::Kind;

bool has_word(Tokens tokens, std::string_view wanted) {
  return std::ranges::any_of(tokens, [&](const Token& token) {
    return token.is(wanted) || has_word(token.children, wanted);
  });
}

/// How often code gives each name a value. `environment` is no code.
void count_assignments(Tokens tokens, std::map<std::string, int>& counts) {
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const auto at = [&](std::size_t other, std::string_view text) {
      return other < tokens.size() && tokens[other].is(text);
    };
    const bool is_changed =
        at(index + 1, "=") || at(index + 1, "+=") || at(index + 1, "++") || at(index + 1, "<<");
    if (tokens[index].kind == word && (is_changed || at(index - 1, "def"))) {
      ++counts[tokens[index].text];
    }
    if (!at(index - 1, "environment") && !at(index - 2, "environment")) {
      count_assignments(tokens[index].children, counts);
    }
  }
}

bool is_function(Tokens statement) {
  const auto brackets = std::ranges::find(statement, round, &Token::kind);
  return brackets - statement.begin() >= 2 && brackets != statement.end() &&
         statement.back().kind == curly &&
         !has_word(statement.first(static_cast<std::size_t>(brackets - statement.begin())), "=") &&
         !(brackets - 2)->is(".");
}

/// What stands around `pipeline`. Only a definition does nothing by itself.
void read_definition(Tokens statement, const std::map<std::string, int>& assignments,
                     const Place& place) {
  Draft& draft = place.draft;
  if (is_function(statement)) {
    draft.groovy_names.insert((std::ranges::find(statement, round, &Token::kind) - 1)->text + "()");
    draft.functions += std::string(source_of(statement)) + "\n";
    return;
  }
  if (statement[0].is("@") && has_word(statement, "Field")) {
    statement = {std::ranges::find(statement, "Field", &Token::text) + 1, statement.end()};
  }
  if (statement.empty() || statement[0].is("import") || statement[0].is("@") ||
      statement[0].is("_") || statement[0].is("library") ||
      (statement[0].is("def") && statement.size() == 2)) {
    return;
  }
  const auto sides = split(statement, "=");
  if (sides.size() != 2 || sides[0].empty() || has_word(sides[0], ".") ||
      sides[0].back().kind != word) {
    give_up("Groovy code");
  }
  const std::string& name = sides[0].back().text;
  const auto value = result_of([&] { return place.values().text(sides[1]); });
  // As a text, "false" would count as true.
  const bool is_boolean = has_word(sides[1], "true") || has_word(sides[1], "false") ||
                          (value && value.value().has_variables() &&
                           draft.boolean_parameters.contains(value.value().pieces[0].text));
  if (value && !is_boolean && assignments.contains(name) && assignments.at(name) == 1) {
    draft.constants[name] = value.value();
  } else if (sides[1].size() == 1 && sides[1][0].kind != round) {  // Only its uses are left out.
    draft.functions += std::string(source_of(statement)) + "\n";
  } else {
    give_up("a Groovy variable");
  }
}

Call pipeline_among(const std::vector<Tokens>& statements, Tokens all) {
  for (const Tokens statement : statements) {
    if (const auto call = Call::maybe(statement);
        call && call->name == "pipeline" && call->block != nullptr) {
      return *call;
    }
  }
  if (statements.empty()) {
    throw SyntaxFault{1, "it is empty"};
  }
  throw SyntaxFault{statements.back().front().line,
                    has_word(all, "node") || has_word(all, "stage") || has_word(all, "podTemplate")
                        ? "this is a scripted pipeline, and only a declarative one, with `pipeline "
                          "{ ... }`, can be imported"
                        : "there is no `pipeline { ... }`; if a shared library makes it, import "
                          "the library's file"};
}

class Pipeline {
 public:
  Pipeline(const Call& pipeline, Place& top) : top_(top), draft_(top.draft) {
    for (const Tokens statement : pipeline.body()) {
      attempt(statement, [&] {
        static const std::set<std::string> known{"agent", "environment", "options", "parameters",
                                                 "post",  "stages",      "tools",   "triggers"};
        const Call call = Call::from(statement);
        if (!known.contains(call.name)) {
          give_up("a pipeline with " + call.name);
        }
        parts_.emplace(call.name, call);
      });
    }
  }

  void read_parameters() { read_each("parameters", read_parameter); }

  void translate() {
    read("environment", [this](const Call& call) {
      read_environment(
          call, top_, false, [this](Tokens statement, const std::function<void()>& translate) {
            attempt(statement, [&] { is_computed(statement) ? compute(statement) : translate(); });
          });
    });
    bool has_agent = true;
    read("agent", [&](const Call& call) { has_agent = read_agent(call, top_) != Agent::none; });
    read("tools", [this](const Call& call) { read_tools(call, top_); });
    read_each("options", read_job_option);
    read_each("triggers", read_trigger);
    if (top_.stage.keys.value("labels", "").empty()) {
      top_.stage.keys.erase("labels");
    }
    draft_.add_as_whole(top_.stage);
    if (has_agent) {
      draft_.keys["workspace"] = "shared";
    }
    draft_.shared_files = draft_.skips_checkout ? Files::none : Files::checkout;

    Stage model{.is_shared = has_agent, .files = draft_.shared_files};
    const Place inner{draft_, model, top_.scope};
    Json ends = Json::array();
    if (computing_.keys.contains("outputs")) {
      computing_.is_shared = has_agent;
      computing_.files = draft_.shared_files;
      ends.push_back(draft_.add(computing_));
    }
    read("stages", [&](const Call& call) { translate_stages(call, inner, ends); });
    if (!has_agent && draft_.keys.contains("workspace")) {  // That is one stage's.
      model.keys["labels"] = "";
    }
    read("post", [&](const Call& call) { translate_post_as_stages(call, inner, true, ends); });
  }

  void attempt(Tokens statement, const std::function<void()>& translate) {
    draft_.attempt(statement.front().line, source_of(statement), translate);
  }

 private:
  /// NAME = sh(script: ..., returnStdout: true).trim()
  static bool is_computed(Tokens statement) {
    return statement.size() == 7 && statement[2].is("sh") && statement[5].is("trim");
  }

  /// A first stage runs the script, and hands its output on.
  void compute(Tokens statement) {
    const std::string& name = statement[0].text;
    const Call call = Call::from(statement.subspan(2, 2));
    call.allow({"script", "returnStdout", "label"});
    check_variables("env", {{name, ""}});
    const Place place{draft_, computing_, top_.scope};
    const Text text = place.values().text(call.at("script"));
    const auto is_computed_too = [&](const Piece& piece) {
      const Json outputs = computing_.keys.value("outputs", Json());
      return piece.is_variable && std::count(outputs.begin(), outputs.end(), piece.text) > 0;
    };
    const std::string script = script_of(text, top_.scope, draft_);
    if (script.starts_with("#!") || is_of_source(name) ||
        std::ranges::any_of(text.with(top_.scope.known).pieces, is_computed_too)) {
      give_up("a Groovy expression");
    }
    place.add_script(fmt::format(
        "value=$(\n{}\n)\nprintf '%s\\n' \"{}=$value\" >> \"$STAGE_OUTPUT\"", script, name));
    computing_.keys["outputs"].push_back(name);
    top_.scope.computed.insert(name);
    draft_.note(
        "a variable from a script's output is one line, and only its last line end is trimmed");
  }

  void read(const std::string& name, const std::function<void(const Call&)>& translate) {
    for (auto [part, end] = parts_.equal_range(name); part != end; ++part) {
      const Call& call = part->second;
      attempt(call.statement, [&] { translate(call); });
    }
  }

  void read_each(const std::string& name, void (*translate)(const Call&, Place&)) {
    read(name, [&](const Call& call) {
      for (const Tokens item : call.body()) {
        attempt(item, [&] { translate(Call::from(item), top_); });
      }
    });
  }

  Place& top_;
  Draft& draft_;
  std::multimap<std::string, Call> parts_;
  Stage computing_{.keys = {{"name", "environment"}, {"needs", Json::array()}}};
};

}  // namespace

void translate_jenkinsfile(std::string_view text, std::size_t first_line, Draft& draft) {
  const std::vector<Token> tokens = tokenize(text, first_line);
  const std::vector<Tokens> statements = statements_in(tokens);
  const Call call = pipeline_among(statements, tokens);
  std::map<std::string, int> assignments;
  count_assignments(tokens, assignments);
  for (const auto& [name, count] : assignments) {
    draft.groovy_names.insert(name);
  }
  draft.source = text;

  Stage defaults;
  Place top{draft, defaults};
  Pipeline pipeline(call, top);
  const auto read_definitions = [&](bool with_parameters) {
    for (const Tokens statement : statements) {
      if (statement.data() != call.statement.data() &&
          has_word(statement, "params") == with_parameters) {
        pipeline.attempt(statement, [&] { read_definition(statement, assignments, top); });
      }
    }
  };
  read_definitions(false);
  pipeline.read_parameters();
  read_definitions(true);
  pipeline.translate();
}

}  // namespace drover::import
