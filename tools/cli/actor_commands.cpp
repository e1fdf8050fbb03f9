// `drover actors` and `drover inspect`.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/remote.hpp"

namespace drover::cli {
namespace {

std::string actors_path(const std::optional<std::string>& node) {
  return node ? "/actors?node=" + http::percent_encode(*node) : "/actors";
}

std::string doing(const Json& actor) {
  const std::string said = cell(actor.at("doing"));
  return actor.at("answered") == true ? said : "no answer" + (said.empty() ? "" : ": " + said);
}

/// Shows every actor exactly once, even if its parent is missing or parents form a circle.
class Tree {
 public:
  explicit Tree(const Json& actors) {
    std::set<std::string> ids;
    for (const Json& actor : actors) {
      ids.insert(cell(actor.at("id")));
      children_[cell(actor.at("parent"))].push_back(&actor);
    }
    for (const bool roots_only : {true, false}) {
      for (const Json& actor : actors) {
        if (!roots_only || !ids.contains(cell(actor.at("parent")))) {
          add(actor, "", "");
        }
      }
    }
  }

  std::string text() const { return table_.text(); }

 private:
  void add(const Json& actor, const std::string& branch, const std::string& indent) {
    if (!shown_.insert(&actor).second) {
      return;
    }
    const std::string id = cell(actor.at("id"));
    table_.add({branch + id, cell(actor.at("messages")), cell(actor.at("mailbox")), doing(actor)});
    const std::vector<const Json*>& children = children_[id];
    for (const Json* child : children) {
      const bool is_last = child == children.back();
      add(*child, indent + (is_last ? "└─ " : "├─ "), indent + (is_last ? "   " : "│  "));
    }
  }

  std::map<std::string, std::vector<const Json*>> children_;
  std::set<const Json*> shown_;
  Table table_{{"ACTOR", "MESSAGES", "MAILBOX", "DOING"}};
};

/// One row for each leaf, named by its path.
void add_state(Table& table, const std::string& path, const Json& value) {
  if (!value.is_object() && !(value.is_array() && !value.empty() && value[0].is_structured())) {
    return table.add({path, cell(value)});
  }
  for (const auto& [key, inner] : value.items()) {
    add_state(table, fmt::format("{}.{}", path, key), inner);
  }
}

}  // namespace

int list_actors(const Arguments& arguments) {
  const Json actors = Remote(arguments).get(actors_path(arguments.find("--node")));
  if (arguments.has("--json")) {
    print_json(actors);
  } else {
    print(Tree(actors).text());
  }
  return 0;
}

int inspect_actor(const Arguments& arguments) {
  const std::string& id = arguments.at("ACTOR");
  const Json actors = Remote(arguments).get(actors_path(id.substr(0, id.find('/'))));
  const auto actor = std::find_if(actors.begin(), actors.end(),
                                  [&](const Json& other) { return other.at("id") == id; });
  if (actor == actors.end()) {
    throw Error(Error::Kind::not_found,
                fmt::format("no actor {} answers; `drover actors` lists those that do",
                            wording::quote(id)));
  }
  if (arguments.has("--json")) {
    print_json(*actor);
    return 0;
  }
  Table table;
  for (const char* key : {"id", "kind", "node", "parent", "messages", "mailbox", "restarts"}) {
    table.add({key, cell(actor->at(key))});
  }
  if (!actor->at("last_crash").is_null()) {
    table.add({"last crash", cell(actor->at("last_crash"))});
  }
  table.add({"slowest handler",
             fmt::format("{:.1f} ms", actor->at("slowest_handler_us").get<double>() / 1000)});
  table.add({"doing", doing(*actor)});
  add_state(table, "state", actor->at("state"));
  print(table.text());
  return 0;
}

}  // namespace drover::cli
