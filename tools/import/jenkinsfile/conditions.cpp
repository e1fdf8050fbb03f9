#include "tools/import/jenkinsfile/conditions.hpp"

#include <re2/re2.h>

#include <boost/algorithm/string.hpp>

#include "config/stages/condition.hpp"

namespace drover::import {
namespace {

using enum Token::Kind;
using Terms = std::vector<std::string>;

constexpr auto unreadable = "a condition in Groovy";

std::string quoted(const std::string& text) {
  const char quote = text.find('"') == std::string::npos ? '"' : '\'';
  if (text.find(quote) != std::string::npos) {
    give_up(unreadable);
  }
  return quote + text + quote;
}

std::string negated(const std::string& term) { return "!(" + term + ")"; }

std::string joined(Terms terms, const std::string& joint) {
  for (std::string& term : terms) {
    term = joint == " && " && terms.size() > 1 && boost::contains(term, "||") ? "(" + term + ")"
                                                                              : term;
  }
  return boost::join(terms, joint);
}

std::string as_glob(std::string literal) {
  RE2::GlobalReplace(&literal, R"([*?\[\\])", R"(\\\0)");
  return literal;
}

std::string like(const std::string& name, const std::string& glob) {
  return name + (glob.find_first_of("*?[\\") == std::string::npos ? " == " : " ~ ") + quoted(glob);
}

/// Only one of literals, dots and alternatives, which globs can say too.
std::string like_regex(const std::string& name, std::string pattern) {
  static const RE2 whole(R"(\^?\((?:\?:)?([^()]*)\)\$?)");
  static const RE2 part(R"((\.\*|\.\+|\.|\\[^\w]|[\w/ :@=,#-]))");
  RE2::FullMatch(std::string(pattern), whole, &pattern);
  Terms terms;
  for (const std::string& choice : split_list(pattern, "|")) {
    const std::string bare = choice.substr(choice.starts_with('^') ? 1 : 0);
    re2::StringPiece rest(bare);
    std::string glob;
    for (std::string one; RE2::Consume(&rest, part, &one);) {
      glob += one == ".*" ? "*" : one == ".+" ? "?*" : one == "." ? "?" : as_glob({one.back()});
    }
    if (!rest.empty() && rest != "$") {
      give_up("a regular expression in a condition");
    }
    terms.push_back(like(name, glob));
  }
  return terms.empty() ? like(name, "") : joined(terms, " || ");
}

/// In Ant's patterns only ** matches a slash.
std::string like_ant_glob(const std::string& name, const std::string& pattern) {
  std::string glob =
      boost::replace_all_copy(boost::replace_all_copy(pattern, "[", "\\["), "**", "*");
  if (boost::contains(pattern, "**/")) {
    return like(name, glob) + " || " +
           like(name, boost::replace_all_copy(boost::erase_all_copy(pattern, "**/"), "**", "*"));
  }
  if (!boost::contains(pattern, "*") || boost::contains(pattern, "**")) {
    return like(name, glob);
  }
  std::string deeper = "*";
  for (auto slashes = std::ranges::count(pattern, '/'); slashes >= 0; --slashes) {
    deeper += "/*";
  }
  return like(name, glob) + " && " + negated(like(name, deeper));
}

class Reader {
 public:
  Reader(const Values& values, const Scope& scope, Draft& draft)
      : values_(values), scope_(scope), draft_(draft) {}

  Terms terms_in(const Call& block) const {
    Terms terms;
    for (const Tokens statement : block.body()) {
      if (const Call call = Call::from(statement); !call.name.starts_with("before")) {
        terms.push_back(term(call));
      }
    }
    return terms;
  }

 private:
  std::string term(const Call& call) const {
    const std::string& name = call.name;
    if (name == "not" || name == "allOf" || name == "anyOf") {
      const std::string inner = joined(terms_in(call), name == "anyOf" ? " || " : " && ");
      if (inner.empty()) {
        give_up(unreadable);
      }
      return name == "not" ? negated(inner) : inner;
    }
    if (name == "expression" && call.body().size() == 1) {
      const Tokens code = call.body().front();
      return expression(code.subspan(code.front().is("return") ? 1 : 0));
    }
    if (name == "environment") {
      call.allow({"name", "value"});
      return known(values_.constant(call.at("name"))) + " == " + operand(call.at("value"));
    }
    if (name == "equals") {
      return comparison(call.at("actual"), call.at("expected"));
    }
    return term_on_source(call);
  }

  std::string term_on_source(const Call& call) const {
    const std::string& name = call.name;
    if (name == "branch") {
      return matches(known("BRANCH_NAME"), call);
    }
    if (name == "buildingTag" || name == "tag") {
      const std::string is_tag = known("TAG_NAME") + R"( != "")";
      const bool is_any = name == "buildingTag" || values_.constant(call.main("pattern")).empty();
      return is_any ? is_tag : both(is_tag, matches("TAG_NAME", call));
    }
    if (name == "changeRequest") {
      call.allow({"id", "target", "branch", "comparator"});
      Terms terms{known("CHANGE_ID") + R"( != "")"};
      for (const auto& [key, value] : call.named) {
        if (key != "comparator" && call.is_set(key)) {
          terms.push_back(matches("CHANGE_" + boost::to_upper_copy(key), call, key, "EQUALS"));
        }
      }
      return joined(terms, " && ");
    }
    if (name == "changeset") {
      call.allow({"pattern", "glob", "caseSensitive"});
      draft_.needs_source = true;
      draft_.note("changed() tells capitals from small letters, and holds in a ref's first build");
      return "changed(" +
             quoted(values_.constant(call.main(call.find("glob") ? "glob" : "pattern"))) + ")";
    }
    give_up(name == "expression" ? unreadable : "the condition " + name);
  }

  std::string matches(const std::string& name, const Call& call, const std::string& key = "pattern",
                      const std::string& usual_way = "GLOB") const {
    const std::string pattern = values_.constant(call.main(key));
    const std::string way = call.find("comparator")
                                ? boost::to_upper_copy(values_.constant(call.at("comparator")))
                                : usual_way;
    return way == "REGEXP"   ? like_regex(name, pattern)
           : way == "EQUALS" ? like(name, as_glob(pattern))
                             : like_ant_glob(name, pattern);
  }

  std::string expression(Tokens tokens) const {
    for (const std::string sign : {"||", "&&"}) {
      if (const auto parts = split(tokens, sign); parts.size() > 1) {
        Terms terms;
        std::ranges::transform(parts, std::back_inserter(terms),
                               [this](Tokens part) { return expression(part); });
        return joined(terms, " " + sign + " ");
      }
    }
    if (auto related = relation(tokens)) {
      return *related;
    }
    if (tokens.size() == 1 && tokens[0].kind == round) {
      return expression(tokens[0].children);
    }
    if (tokens.size() > 1 && tokens[0].is("!") && !tokens[1].is("!")) {
      return negated(expression(tokens.subspan(1)));
    }
    if (tokens.size() > 3 && tokens.back().kind == round &&
        (tokens.last(3)[0].is(".") || tokens.last(3)[0].is("?."))) {
      return method(tokens.first(tokens.size() - 3), tokens.last(2)[0].text,
                    tokens.back().children);
    }
    return is_boolean(tokens) ? operand(tokens) + R"( == "true")" : operand(tokens) + R"( != "")";
  }

  std::optional<std::string> relation(Tokens tokens) const {
    for (const std::string sign : {"==", "!=", "==~", "in"}) {
      const auto sides = split(tokens, sign);
      if (sides.size() != 2) {
        continue;
      }
      if (sign == "==~") {
        return like_regex(operand(sides[0]), values_.constant(sides[1]));
      }
      if (sign == "in") {
        return is_among(sides[0], sides[1]);
      }
      const std::string equal = comparison(sides[0], sides[1]);
      return sign == "==" ? equal : negated(equal);
    }
    return std::nullopt;
  }

  std::string is_among(Tokens value, Tokens list) const {
    if (list.size() != 1 || list[0].kind != square || items_of(list).empty()) {
      give_up(unreadable);
    }
    Terms terms;
    std::ranges::transform(items_of(list), std::back_inserter(terms),
                           [&](Tokens item) { return comparison(value, item); });
    return joined(terms, " || ");
  }

  std::string method(Tokens receiver, const std::string& name, Tokens argument) const {
    if (name == "toBoolean") {  // It takes y, 1 and capitals too.
      return is_boolean(receiver) ? expression(receiver)
                                  : operand(receiver) + R"( ~ "[tT][rR][uU][eE]" || )" +
                                        operand(receiver) + R"( ~ "[yY1]")";
    }
    if (name == "contains" && receiver[0].kind == square) {
      return is_among(argument, receiver);
    }
    if (name == "equals" || name == "matches") {
      return name == "equals" ? comparison(receiver, argument)
                              : like_regex(operand(receiver), values_.constant(argument));
    }
    if (name != "startsWith" && name != "endsWith" && name != "contains") {
      give_up(unreadable);
    }
    return like(operand(receiver), (name == "startsWith" ? "" : "*") +
                                       as_glob(values_.constant(argument)) +
                                       (name == "endsWith" ? "" : "*"));
  }

  std::string comparison(Tokens left, Tokens right) const {
    const auto is_number = [](Tokens side) { return side.size() == 1 && side[0].kind == number; };
    if (left.size() == 3 && left[0].is("currentBuild") &&
        (left[2].is("result") || left[2].is("currentResult")) && right.size() == 1) {
      return "PIPELINE_RESULT == " +
             quoted(right[0].is("null")
                        ? "success"
                        : boost::replace_all_copy(boost::to_lower_copy(values_.constant(right)),
                                                  "aborted", "cancelled"));
    }
    if (is_boolean(left) != is_boolean(right) || is_number(left) || is_number(right)) {
      give_up("a comparison of different types");
    }
    // A multibranch job has the bare name there, and any other has origin/NAME.
    if (!left.empty() && left.back().is("GIT_BRANCH") && !scope_.known.contains("GIT_BRANCH") &&
        !values_.is_parameter("GIT_BRANCH")) {
      return like(known("BRANCH_NAME"),
                  as_glob(boost::erase_first_copy(values_.constant(right), "origin/")));
    }
    return operand(left) + " == " + operand(right);
  }

  bool is_boolean(Tokens tokens) const {
    if (tokens.size() == 1 && tokens[0].kind == round) {
      return is_boolean(tokens[0].children);
    }
    return (tokens.size() == 1 && (tokens[0].is("true") || tokens[0].is("false"))) ||
           (!tokens.empty() && tokens[0].is("params") &&
            draft_.boolean_parameters.contains(operand(tokens)));
  }

  std::string operand(Tokens tokens) const {
    if (tokens.size() == 1 && tokens[0].is("null")) {
      return quoted("");
    }
    const Text value = values_.text(tokens);
    if (!value.has_variables()) {
      return quoted(value.spelled());
    }
    if (value.pieces.size() > 1) {
      give_up(unreadable);
    }
    return known(value.pieces.front().text);
  }

  /// A condition is decided on the master, which knows nothing of an agent's variables.
  std::string known(const std::string& name) const {
    for (const auto& [part, is_variable] : Text::variable(name).with(scope_.known).pieces) {
      draft_.needs_source = draft_.needs_source || (is_variable && is_of_source(part));
      const bool is_own = part == "BUILD_NUMBER" || part == "JOB_NAME" || part == "GIT_COMMIT";
      if (is_variable && !is_of_source(part) && !values_.is_parameter(part) &&
          !scope_.axes.contains(part) && !scope_.computed.contains(part) &&
          !(is_own && part == name)) {
        give_up("a condition on a variable that the job doesn't define");
      }
    }
    return name;
  }

  const Values& values_;
  const Scope& scope_;
  Draft& draft_;
};

}  // namespace

std::string condition_of(const Call& when, const Values& values, const Scope& scope, Draft& draft) {
  std::string condition = joined(Reader(values, scope, draft).terms_in(when), " && ");
  RE2::GlobalReplace(&condition, R"(!\((\w+) == ("[^"]*")\))", R"(\1 != \2)");
  Condition::parse(condition);
  return condition;
}

std::string both(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : joined({first, second}, " && ");
}

}  // namespace drover::import
