// `drover actors` and `drover inspect`.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"

namespace drover::cli {
namespace {

std::string actors_path(const std::optional<std::string>& node) {
  return node ? "/actors?node=" + percent_encode(*node) : "/actors";
}

std::string doing(const Json& actor) {
  const std::string said = cell(actor.at("doing"));
  return actor.at("answered") == true ? said : "no answer" + (said.empty() ? "" : ": " + said);
}

std::string slowest_handler(const Json& actor) {
  return fmt::format("{:.1f} ms", actor.at("slowest_handler_us").get<double>() / 1000);
}

Table actor_table() { return Table({"ACTOR", "MESSAGES", "MAILBOX", "SLOWEST", "DOING"}); }

Table::Row row_of(const Json& actor, const std::string& branch = {}) {
  return {branch + cell(actor.at("id")), cell(actor.at("messages")), cell(actor.at("mailbox")),
          slowest_handler(actor), doing(actor)};
}

/// The figure that an order goes by. Load is the work that waits.
std::string figure_for(const std::string& order) {
  static const std::map<std::string, std::string> figures{{"load", "mailbox"},
                                                          {"messages", "messages"},
                                                          {"slowest", "slowest_handler_us"},
                                                          {"restarts", "restarts"}};
  if (!figures.contains(order)) {
    throw UsageError("--sort must be load, messages, slowest or restarts");
  }
  return figures.at(order);
}

/// An actor that is too busy to answer has no figures, and comes first.
void sort_by(const std::string& figure, Json::array_t& actors) {
  std::ranges::stable_sort(actors, std::greater(), [&](const Json& actor) {
    return std::tuple(actor.at("answered") == false, actor.at(figure).get<std::uint64_t>(),
                      actor.at("messages").get<std::uint64_t>());
  });
}

/// Says so where the result could be mistaken for the whole truth.
void keep_kind(const std::string& kind, Json::array_t& actors) {
  std::set<std::string> kinds;
  for (const Json& actor : actors) {
    kinds.insert(cell(actor.at("kind")));
    if (actor.at("kind") == "agent" && kind != "agent" && actor.at("answered") == false) {
      say(fmt::format("{} doesn't answer, so its actors are missing", cell(actor.at("node"))));
    }
  }
  if (!kinds.empty() && !kinds.contains(kind)) {
    say(fmt::format("no actor is of the kind {} now; {}", wording::quote(kind),
                    wording::suggest(kind, {kinds.begin(), kinds.end()})));
  }
  std::erase_if(actors, [&](const Json& actor) { return actor.at("kind") != kind; });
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
    table_.add(row_of(actor, branch));
    const std::vector<const Json*>& children = children_[cell(actor.at("id"))];
    for (const Json* child : children) {
      const bool is_last = child == children.back();
      add(*child, indent + (is_last ? "└─ " : "├─ "), indent + (is_last ? "   " : "│  "));
    }
  }

  std::map<std::string, std::vector<const Json*>> children_;
  std::set<const Json*> shown_;
  Table table_ = actor_table();
};

}  // namespace

int list_actors(const Arguments& arguments) {
  std::optional<std::string> figure;
  arguments.read("--sort", figure, figure_for);
  Json actors = Remote(arguments).get(actors_path(arguments.find("--node")));
  if (actors.empty() && arguments.has("--node")) {
    say(fmt::format("no node {} is connected; name master, or one that `drover agents` lists",
                    wording::quote(arguments.at("--node"))));
  }
  if (const auto kind = arguments.find("--kind")) {
    keep_kind(*kind, actors.get_ref<Json::array_t&>());
  }
  if (figure) {
    sort_by(*figure, actors.get_ref<Json::array_t&>());
  }
  if (arguments.has("--json")) {
    print_json(actors);
  } else if (figure) {
    Table table = actor_table();
    for (const Json& actor : actors) {
      table.add(row_of(actor));
    }
    print(table.text());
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
  table.add({"slowest handler", slowest_handler(*actor)});
  table.add({"doing", doing(*actor)});
  for (const auto& [path, value] : leaves_of("state", actor->at("state"))) {
    table.add({path, cell(value)});
  }
  print(table.text());
  return 0;
}

}  // namespace drover::cli
