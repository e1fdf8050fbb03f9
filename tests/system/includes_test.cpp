// Rules for the source. Includes point one way: tools, then actors, then config, then messages.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <regex>
#include <set>
#include <sstream>
#include <vector>

#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

/// Each may include itself and those before it.
constexpr std::array<std::string_view, 4> layers{"messages/", "config/", "actors/", "tools/"};

/// Past the last layer for any other path.
auto layer_of(std::string_view path) {
  return std::ranges::find_if(layers, [&](auto layer) { return path.starts_with(layer); });
}

bool may_include(std::string_view file, std::string_view header) {
  if (header.find("..") != std::string_view::npos) {
    return false;
  }
  if (header.ends_with(".inc") && header.find('/') == std::string_view::npos) {
    return true;  // A file that the build has made into a string literal.
  }
  if (file.starts_with("actors/platform/")) {
    return header.starts_with("actors/platform/");
  }
  constexpr std::string_view store = "actors/master/store/";
  constexpr std::array interface {
    "changes.hpp", "client.hpp", "database.hpp", "pool_requests.hpp", "queries.hpp",
        "shared_store.hpp", "values.hpp"
  };
  if (header.starts_with(store) && !file.starts_with(store) &&
      std::ranges::count(interface, header.substr(store.size())) == 0) {
    return false;
  }
  const auto crosses = [&](std::string_view from, std::string_view to) {
    return file.starts_with(from) && header.starts_with(to);
  };
  return layer_of(header) <= layer_of(file) && !crosses("actors/master/", "actors/agent/") &&
         !crosses("actors/agent/", "actors/master/");
}

/// Whatever is in quotes, and whatever of ours is in angle brackets.
std::vector<std::string> own_includes(const std::string& source) {
  std::vector<std::string> headers;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#include ")) {
      const std::size_t start = line.find_first_of("\"<") + 1;
      std::string header = line.substr(start, line.find_first_of("\">", start) - start);
      if (line.at(start - 1) == '"' || layer_of(header) != layers.end()) {
        headers.push_back(std::move(header));
      }
    }
  }
  return headers;
}

/// Between two folders side by side, such as actors/master/ and actors/admin/.
using Arrow = std::pair<std::string, std::string>;

/// A folder and those inside it are one whole, so includes between them draw no arrow.
std::optional<Arrow> arrow_of(const fs::path& file, const fs::path& header) {
  const fs::path from = file.parent_path();
  const fs::path to = header.parent_path();
  const auto [ours, theirs] = std::ranges::mismatch(from, to);
  if (ours == from.end() || theirs == to.end()) {
    return std::nullopt;
  }
  const fs::path above = std::accumulate(from.begin(), ours, fs::path(), std::divides());
  return Arrow{(above / *ours).string(), (above / *theirs).string()};
}

/// What is left when every arrow that nothing follows, or that follows nothing, is taken away.
std::set<Arrow> cycles_in(std::set<Arrow> arrows) {
  const auto is_loose = [&](const Arrow& arrow) {
    return std::ranges::count(arrows, arrow.second, &Arrow::first) == 0 ||
           std::ranges::count(arrows, arrow.first, &Arrow::second) == 0;
  };
  while (std::erase_if(arrows, is_loose) > 0) {
  }
  return arrows;
}

TEST_CASE("the rule for folders finds a cycle through three") {
  CHECK(arrow_of("a/b/c/d.cpp", "a/e/f.hpp") == Arrow{"a/b", "a/e"});
  CHECK_FALSE(arrow_of("a/b/c.cpp", "a/d.hpp"));
  CHECK(cycles_in({{"a", "b"}, {"b", "c"}, {"a", "c"}}).empty());
  CHECK(cycles_in({{"a", "b"}, {"b", "c"}, {"c", "a"}, {"c", "d"}}).size() == 3);
}

TEST_CASE("the rule for includes refuses each wrong direction") {
  CHECK(may_include("tools/commands/main.cpp", "actors/master/farm.hpp"));
  CHECK_FALSE(may_include("messages/job.hpp", "config/units.hpp"));
  CHECK_FALSE(may_include("actors/master/a.cpp", "actors/agent/b.hpp"));
  CHECK_FALSE(may_include("actors/agent/a.cpp", "actors/master/b.hpp"));
  CHECK_FALSE(may_include("actors/platform/a.cpp", "messages/ids.hpp"));
  CHECK_FALSE(may_include("actors/master/a.cpp", "actors/master/store/sql.hpp"));
  CHECK_FALSE(may_include("tools/a.cpp", "tests/support/paths.hpp"));
  CHECK_FALSE(may_include("config/a.cpp", "config/../tools/b.hpp"));
  CHECK(own_includes("#include <map>\n#include <tools/a.hpp>\n#include \"b.hpp\"  // c\n") ==
        std::vector<std::string>{"tools/a.hpp", "b.hpp"});
}

/// Of the product.
std::vector<fs::path> source_files() {
  std::vector<fs::path> files;
  for (const std::string_view layer : layers) {
    for (const fs::path& file :
         fs::recursive_directory_iterator(source_folder() / std::string(layer))) {
      if (file.extension() == ".cpp" || file.extension() == ".hpp") {
        files.push_back(file.lexically_relative(source_folder()));
      }
    }
  }
  return files;
}

/// With their namespaces, and without those that are private to the file.
std::vector<std::string> types_defined_in(const std::string& source) {
  static const std::regex definition(
      R"((?:class|struct|enum class) (\w+)(?: final)?(?: : .*| \{.*))");
  std::vector<std::string> types;
  std::vector<std::string> scopes{""};
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("namespace ") && line.ends_with('{')) {
      scopes.push_back(scopes.back() + line.substr(10, line.size() - 11));
    } else if (line.starts_with("}  // namespace")) {
      scopes.pop_back();
    } else if (std::smatch found; std::regex_match(line, found, definition) &&
                                  std::ranges::adjacent_find(scopes) == scopes.end()) {
      types.push_back(scopes.back() + found.str(1));
    }
  }
  return types;
}

// The linker would take two such types for one, and give both the same destructor.
TEST_CASE("no two types have one name") {
  CHECK(types_defined_in("namespace a {\nstruct B {\nclass C;\nnamespace {\nclass D {\n") ==
        std::vector<std::string>{"a B"});
  std::set<std::string> seen;
  for (const fs::path& file : source_files()) {
    for (const std::string& type : types_defined_in(read_file(source_folder() / file))) {
      CHECK_MESSAGE(seen.insert(type).second, file, " defines ", type, " again");
    }
  }
}

TEST_CASE("every include points down, and only the store knows SQL") {
  std::set<Arrow> arrows;
  for (const fs::path& path : source_files()) {
    const std::string file = path.string();
    const std::string source = read_file(source_folder() / path);
    for (const char* word : {"Sql", "SQL", "sqlite"}) {
      CHECK_MESSAGE(
          (file.starts_with("actors/master/store/") || source.find(word) == std::string::npos),
          file, " has ", word);
    }
    for (const std::string& header : own_includes(source)) {
      CHECK_MESSAGE(may_include(file, header), file, " includes ", header);
      if (const auto arrow = arrow_of(file, header)) {
        arrows.insert(*arrow);
      }
    }
  }
  CHECK(arrows.size() > 20);
  for (const Arrow& arrow : cycles_in(arrows)) {
    FAIL_CHECK("In a cycle: ", arrow.first, " includes ", arrow.second);
  }
}

}  // namespace
}  // namespace drover::test
