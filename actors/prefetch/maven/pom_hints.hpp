// Guesses what one build will fetch, from the POMs that it has asked for: their parents, imports,
// dependencies and jars, and so on through those. It follows Maven's rules as far as is cheap, and
// leaves out profiles, ranges and snapshots. A wrong guess costs bytes, and nothing more.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "actors/prefetch/maven/pom.hpp"

namespace drover {

class PomHints {
 public:
  using Paths = std::vector<std::string>;

  // Each call returns paths that none has returned before, the likeliest first.

  /// The build has used this POM. Its own path is returned too, unless it was before.
  Paths follow(const std::string& path);
  /// What was found at a POM's path that was returned: nothing, if it is missing or unreadable.
  Paths take(const std::string& path, std::optional<Pom> pom);

 private:
  using Managed = std::map<std::string, Dependency>;  ///< By group and artifact.
  /// A POM with what it inherits and imports, and with its properties filled in.
  struct Model {
    std::string packaging;
    std::vector<Dependency> dependencies;
    Managed managed;
  };
  /// What the walk from one followed POM shares.
  struct Walk {
    std::shared_ptr<const Model> root;
    std::set<std::string> chosen;  ///< Of each artifact, only the nearest version's jar is used.
  };
  struct Visit {
    std::string path;
    std::shared_ptr<Walk> walk;
    std::vector<Coordinates> exclusions;
  };

  Paths advance();
  /// Null while a POM that it needs is on its way, whose path is then in `awaited_`.
  std::shared_ptr<const Model> model_of(const std::string& path, int depth);
  /// The POM and its ancestors, nearest first. Nothing while one of them is on its way.
  std::optional<std::vector<const Pom*>> lineage_of(const std::string& path);
  void expand(const Visit& visit, const std::shared_ptr<const Model>& model);
  void name(const std::string& path);

  std::set<std::string> named_;
  std::set<std::string> visited_;
  std::map<std::string, std::optional<Pom>> poms_;
  std::map<std::string, std::shared_ptr<const Model>> models_;
  std::deque<Visit> ready_;
  std::multimap<std::string, Visit> waiting_;  ///< By the POM that each waits for.
  std::string awaited_;
  Paths news_;
  std::size_t effort_ = 0;
};

}  // namespace drover
