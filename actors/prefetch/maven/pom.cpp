#include "actors/prefetch/maven/pom.hpp"

#include <expat.h>

#include <boost/algorithm/string/trim.hpp>
#include <memory>

namespace drover {
namespace {

/// No coordinate is longer, and no path of an element that matters.
constexpr std::size_t text_limit = 512;

/// Takes `prefix` off the front of `path`, if it is there.
bool enter(std::string_view& path, std::string_view prefix) {
  const bool is_below = path.starts_with(prefix);
  path.remove_prefix(is_below ? prefix.size() : 0);
  return is_below;
}

std::string* field_of(Coordinates& coordinates, std::string_view path) {
  return path == "groupId"      ? &coordinates.group
         : path == "artifactId" ? &coordinates.artifact
         : path == "version"    ? &coordinates.version
                                : nullptr;
}

std::string* field_of(Dependency& dependency, std::string_view path) {
  if (enter(path, "exclusions/exclusion/")) {
    return field_of(dependency.exclusions.back(), path);
  }
  return path == "type"         ? &dependency.type
         : path == "classifier" ? &dependency.classifier
         : path == "scope"      ? &dependency.scope
         : path == "optional"   ? &dependency.optional
                                : field_of(static_cast<Coordinates&>(dependency), path);
}

class Reader {
 public:
  void open(std::string_view name) {
    lengths_.push_back(path_.size());
    path_.append("/").append(name);
    text_.clear();
    std::string_view path = path_;
    if (std::vector<Dependency>* list = list_at(path)) {
      if (path.empty()) {
        list->emplace_back();
      } else if (path == "/exclusions/exclusion") {
        list->back().exclusions.emplace_back();
      }
    }
  }

  void add_text(std::string_view text) { text_ += text.substr(0, text_limit - text_.size()); }

  void close() {
    if (std::string* field = field_at(path_)) {
      *field = boost::trim_copy(text_);
    }
    path_.resize(lengths_.back());
    lengths_.pop_back();
  }

  Pom pom;

 private:
  /// Leaves in `path` what follows a dependency's own element.
  std::vector<Dependency>* list_at(std::string_view& path) {
    auto* list = enter(path, "/project/dependencies/dependency") ? &pom.dependencies
                 : enter(path, "/project/dependencyManagement/dependencies/dependency")
                     ? &pom.managed
                     : nullptr;
    return path.empty() || path.starts_with('/') ? list : nullptr;
  }

  std::string* field_at(std::string_view path) {
    if (path.size() > text_limit) {
      return nullptr;
    }
    if (std::string_view rest = path; auto* list = list_at(rest)) {
      return enter(rest, "/") ? field_of(list->back(), rest) : nullptr;
    }
    if (enter(path, "/project/properties/")) {
      return &pom.properties[std::string(path)];
    }
    if (enter(path, "/project/parent/")) {
      return field_of(pom.parent, path);
    }
    if (enter(path, "/project/")) {
      return path == "packaging" ? &pom.packaging : field_of(pom, path);
    }
    return nullptr;
  }

  std::string path_;
  std::vector<std::size_t> lengths_;
  std::string text_;
};

Reader& reader_at(void* data) { return *static_cast<Reader*>(data); }

}  // namespace

std::optional<Pom> parse_pom(std::string_view text) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  if (!parser || text.size() > Pom::size_limit) {
    return std::nullopt;
  }
  Reader reader;
  XML_SetUserData(parser.get(), &reader);
  XML_UseForeignDTD(parser.get(), XML_TRUE);  // Old POMs use HTML's entities in people's names.
  XML_SetElementHandler(
      parser.get(), [](void* data, const char* name, const char**) { reader_at(data).open(name); },
      [](void* data, const char*) { reader_at(data).close(); });
  XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* bytes, int count) {
    reader_at(data).add_text({bytes, static_cast<std::size_t>(count)});
  });
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE) !=
      XML_STATUS_OK) {
    return std::nullopt;
  }
  return std::move(reader.pom);
}

}  // namespace drover
