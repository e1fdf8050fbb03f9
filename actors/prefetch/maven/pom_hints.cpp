#include "actors/prefetch/maven/pom_hints.hpp"

#include <algorithm>
#include <utility>

#include "actors/blobs/repository_path.hpp"
#include "config/limits.hpp"

namespace drover {
namespace {

/// For ancestors, for imports within imports, and for properties within properties.
constexpr int depth_limit = 16;
/// Counts the entries that are kept or looked at, and so bounds both memory and time.
constexpr std::size_t effort_limit = 200'000;

std::string key_of(const Coordinates& coordinates) {
  return coordinates.group + ":" + coordinates.artifact;
}

/// Empty unless the coordinates name one release.
std::string path_of(const Coordinates& what, const std::string& ending) {
  std::string folder = what.group;
  std::ranges::replace(folder, '.', '/');
  const std::string path = folder + "/" + what.artifact + "/" + what.version + "/" + what.artifact +
                           "-" + what.version + ending;
  const bool is_plain = path.find_first_of("$[(, ") == std::string::npos;
  return is_plain && is_repository_path(path) && !may_change(path) ? path : "";
}

std::string jar_path_of(const Dependency& dependency) {
  if (!dependency.type.empty() && dependency.type != "jar") {
    return "";
  }
  return path_of(dependency,
                 (dependency.classifier.empty() ? "" : "-" + dependency.classifier) + ".jar");
}

Variables properties_of(const std::vector<const Pom*>& lineage) {
  Variables properties;
  if (!lineage.empty()) {
    const Pom& pom = *lineage.front();
    for (const std::string prefix : {"project.", "pom.", ""}) {
      properties[prefix + "groupId"] = pom.group.empty() ? pom.parent.group : pom.group;
      properties[prefix + "artifactId"] = pom.artifact;
      properties[prefix + "version"] = pom.version.empty() ? pom.parent.version : pom.version;
      properties[prefix + "parent.groupId"] = pom.parent.group;
      properties[prefix + "parent.version"] = pom.parent.version;
    }
  }
  for (const Pom* pom : lineage) {
    properties.insert(pom->properties.begin(), pom->properties.end());
  }
  return properties;
}

void fill_in(std::string& text, const Variables& properties) {
  for (int round = 0; round < depth_limit && text.size() < limits::mirror_path_bytes; ++round) {
    const std::size_t begin = text.find("${");
    const std::size_t end = text.find('}', begin);
    const auto value = end == std::string::npos
                           ? properties.end()
                           : properties.find(text.substr(begin + 2, end - begin - 2));
    if (value == properties.end()) {
      return;
    }
    text.replace(begin, end + 1 - begin, value->second);
  }
}

Dependency filled_in(Dependency dependency, const Variables& properties) {
  for (std::string* text : {&dependency.group, &dependency.artifact, &dependency.version,
                            &dependency.classifier, &dependency.scope}) {
    fill_in(*text, properties);
  }
  return dependency;
}

bool is_excluded(const Dependency& dependency, const std::vector<Coordinates>& exclusions) {
  return std::ranges::any_of(exclusions, [&](const Coordinates& exclusion) {
    return (exclusion.group == "*" || exclusion.group == dependency.group) &&
           (exclusion.artifact == "*" || exclusion.artifact == dependency.artifact);
  });
}

bool is_transitive(const Dependency& dependency) {
  const std::string& scope = dependency.scope;
  return dependency.optional != "true" &&
         (scope.empty() || scope == "compile" || scope == "runtime");
}

}  // namespace

PomHints::Paths PomHints::follow(const std::string& path) {
  if (visited_.insert(path).second) {
    ready_.push_back({path, std::make_shared<Walk>()});
  }
  return advance();
}

PomHints::Paths PomHints::take(const std::string& path, std::optional<Pom> pom) {
  if (pom) {
    effort_ += pom->properties.size() + pom->dependencies.size() + pom->managed.size();
  }
  poms_.emplace(path, effort_ < effort_limit ? std::move(pom) : std::nullopt);
  while (auto visit = waiting_.extract(path)) {
    ready_.push_back(std::move(visit.mapped()));
  }
  return advance();
}

PomHints::Paths PomHints::advance() {
  for (; !ready_.empty() && effort_ < effort_limit; ready_.pop_front()) {
    const Visit& visit = ready_.front();
    if (const auto model = model_of(visit.path, 0)) {
      expand(visit, model);
    } else {
      waiting_.emplace(awaited_, visit);
    }
  }
  ready_.clear();
  return std::exchange(news_, {});
}

std::optional<std::vector<const Pom*>> PomHints::lineage_of(const std::string& path) {
  std::vector<const Pom*> lineage;
  for (std::string next = path; !next.empty() && std::ssize(lineage) < depth_limit;) {
    const auto found = poms_.find(next);
    if (found == poms_.end()) {
      name(awaited_ = next);
      return std::nullopt;
    }
    if (!found->second) {
      break;
    }
    lineage.push_back(&*found->second);
    next = path_of(found->second->parent, ".pom");
  }
  return lineage;
}

std::shared_ptr<const PomHints::Model> PomHints::model_of(const std::string& path, int depth) {
  if (const auto known = models_.find(path); known != models_.end()) {
    return known->second;
  }
  if (depth == depth_limit || ++effort_ >= effort_limit) {
    return std::make_shared<Model>();
  }
  const auto lineage = lineage_of(path);
  if (!lineage) {
    return nullptr;
  }
  const Variables properties = properties_of(*lineage);
  Model model{lineage->empty() ? "pom" : lineage->front()->packaging};
  Paths imports;
  for (const Pom* pom : *lineage) {
    for (const Dependency& written : pom->managed) {
      const Dependency entry = filled_in(written, properties);
      if (entry.scope == "import") {
        imports.push_back(path_of(entry, ".pom"));
      } else {
        model.managed.emplace(key_of(entry), entry);
      }
    }
  }
  bool is_whole = true;
  for (const std::string& import : imports) {
    // Each is named even if an earlier one is still on its way.
    const auto imported = model_of(import, depth + 1);
    is_whole = is_whole && imported;
    if (is_whole) {
      model.managed.insert(imported->managed.begin(), imported->managed.end());
    }
  }
  if (!is_whole) {
    return nullptr;
  }
  for (const Pom* pom : *lineage) {
    for (const Dependency& written : pom->dependencies) {
      Dependency& entry = model.dependencies.emplace_back(filled_in(written, properties));
      if (const auto rule = model.managed.find(key_of(entry)); rule != model.managed.end()) {
        entry.version = entry.version.empty() ? rule->second.version : entry.version;
        entry.scope = entry.scope.empty() ? rule->second.scope : entry.scope;
        entry.exclusions = entry.exclusions.empty() ? rule->second.exclusions : entry.exclusions;
      }
    }
  }
  effort_ += model.dependencies.size();
  // Only a root and an import have further use for the rules, which can be thousands.
  if (depth == 0 && ready_.front().walk->root && model.packaging != "pom") {
    model.managed.clear();
  }
  effort_ += model.managed.size();
  return models_[path] = std::make_shared<const Model>(std::move(model));
}

void PomHints::expand(const Visit& visit, const std::shared_ptr<const Model>& model) {
  const bool is_root = !visit.walk->root;
  if (is_root) {
    visit.walk->root = model;
    if (const std::string& kind = model->packaging;
        kind.empty() || kind == "jar" || kind == "bundle" || kind == "maven-plugin") {
      name(visit.path.substr(0, visit.path.rfind('.')) + ".jar");
    }
  }
  const Managed& rules = visit.walk->root->managed;
  for (Dependency dependency : model->dependencies) {
    if (const auto rule = rules.find(key_of(dependency)); !is_root && rule != rules.end()) {
      dependency.version = rule->second.version;
    }
    const std::string pom = path_of(dependency, ".pom");
    if (pom.empty() || !is_transitive(dependency) || is_excluded(dependency, visit.exclusions)) {
      continue;
    }
    name(pom);
    if (visit.walk->chosen.insert(key_of(dependency) + ":" + dependency.classifier).second) {
      name(jar_path_of(dependency));
    }
    if (visited_.insert(pom).second) {
      Visit& next = ready_.emplace_back(Visit{pom, visit.walk, visit.exclusions});
      next.exclusions.insert(next.exclusions.end(), dependency.exclusions.begin(),
                             dependency.exclusions.end());
      effort_ += next.exclusions.size();
    }
  }
}

void PomHints::name(const std::string& path) {
  if (!path.empty() && named_.insert(path).second) {
    news_.push_back(path);
  }
}

}  // namespace drover
