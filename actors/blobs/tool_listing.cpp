#include "actors/blobs/tool_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "actors/blobs/blob_store.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using Kind = ToolEntry::Kind;

constexpr std::string_view heading = "drover tool 1\n";

void require(bool condition, std::string_view fault) {
  if (!condition) {
    throw Error(Error::Kind::invalid, fmt::format("the tool's listing {}", fault));
  }
}

class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool is_at_end() const { return rest_.empty(); }
  std::string_view text() {
    const std::size_t end = rest_.find('\0');
    require(end != std::string_view::npos, "is cut short");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }
  std::uint64_t number(int base, std::uint64_t most) {
    const std::string_view digits = text();
    std::uint64_t value = 0;
    const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), value, base);
    require(fault == std::errc() && end == digits.end() && value <= most, "has a wrong number");
    return value;
  }

 private:
  std::string_view rest_;
};

ToolEntry read_entry(Fields& fields) {
  const std::string_view kind = fields.text();
  ToolEntry entry{.path = std::string(fields.text())};
  if (kind == "link") {
    entry.kind = Kind::link;
    entry.target = fields.text();
    return entry;
  }
  require(kind == "file" || kind == "folder", "has an entry of an unknown kind");
  entry.kind = kind == "file" ? Kind::file : Kind::folder;
  entry.mode = static_cast<std::uint32_t>(fields.number(8, 0777));
  if (entry.kind == Kind::file) {
    entry.size = fields.number(10, blob_size_limit);
    const auto digest = Digest::from_hex(fields.text());
    require(digest.has_value(), "has a wrong digest");
    entry.digest = *digest;
  }
  return entry;
}

void check_paths(const ToolListing& listing) {
  std::map<std::string_view, Kind> seen{{"", Kind::folder}};
  for (const ToolEntry& entry : listing) {
    const std::string_view path = entry.path;
    const std::size_t slash = path.rfind('/');
    const std::string_view name = path.substr(slash + 1);
    const auto parent = seen.find(path.substr(0, slash == path.npos ? 0 : slash));
    if (slash == 0 || name.empty() || name == "." || name == ".." ||
        name.size() > limits::file_name_bytes || path.size() > limits::path_bytes ||
        parent == seen.end() || parent->second != Kind::folder ||
        !seen.emplace(path, entry.kind).second) {
      require(false, "has a path that is too long, repeated or astray: " + wording::quote(path));
    }
  }
  for (const ToolEntry& entry : listing) {
    const auto target = seen.find(entry.target);
    require(target != seen.end() && target->second != Kind::link, "has a link that leads nowhere");
  }
}

/// The folder whose bin/ really holds the program, which a link may lead to.
std::optional<std::string> home_of(const ToolListing& listing, const std::string& program) {
  const auto follow = [&](const std::string& path) -> std::optional<std::string> {
    const auto found = std::ranges::find(listing, path, &ToolEntry::path);
    if (found == listing.end()) {
      return std::nullopt;
    }
    return found->kind == Kind::link ? found->target : path;
  };
  const auto bin = follow("bin");
  const auto file = bin ? follow((fs::path(*bin) / program).string()) : std::nullopt;
  if (!file) {
    return std::nullopt;
  }
  const fs::path folder = fs::path(*file).parent_path();
  return folder.filename() == "bin" ? folder.parent_path().string() : "";
}

std::string options_variable_of(const ToolListing& listing) {
  for (const auto& [program, variable] :
       {std::pair{"mvn", "MAVEN_OPTS"}, {"gradle", "GRADLE_OPTS"}, {"ant", "ANT_OPTS"}}) {
    if (home_of(listing, program)) {
      return variable;
    }
  }
  const auto is_jar = [](const ToolEntry& entry) { return entry.path.ends_with(".jar"); };
  return std::ranges::any_of(listing, is_jar) && !home_of(listing, "java") ? "JAVA_OPTS" : "";
}

}  // namespace

std::string write_listing(const ToolListing& listing) {
  std::string text(heading);
  for (const ToolEntry& entry : listing) {
    switch (entry.kind) {
      case Kind::folder:
        text += fmt::format("folder{0}{1}{0}{2:o}{0}", '\0', entry.path, entry.mode);
        break;
      case Kind::file:
        text += fmt::format("file{0}{1}{0}{2:o}{0}{3}{0}{4}{0}", '\0', entry.path, entry.mode,
                            entry.size, entry.digest.hex());
        break;
      case Kind::link:
        text += fmt::format("link{0}{1}{0}{2}{0}", '\0', entry.path, entry.target);
        break;
    }
  }
  return text;
}

ToolListing parse_listing(std::string_view text) {
  require(text.size() <= limits::tool_listing_bytes, "is longer than 32 MiB");
  require(text.starts_with(heading), "is of another version, or no listing at all");
  ToolListing listing;
  for (Fields fields(text.substr(heading.size())); !fields.is_at_end();) {
    require(listing.size() < limits::tool_entries, "has too many entries");
    listing.push_back(read_entry(fields));
  }
  check_paths(listing);
  return listing;
}

ToolBlobs blobs_of(const ToolVersion& tool, const fs::path& store_folder) {
  const std::string text =
      read_file_if_exists(store_folder / blob_file_name(tool.listing)).value_or("");
  if (sha256(text) != tool.listing.bytes) {
    return {};
  }
  ToolBlobs blobs{{tool.listing, tool.listing_size}};
  for (const ToolEntry& entry : parse_listing(text)) {
    if (entry.has_blob()) {
      blobs.emplace_back(entry.digest, entry.size);
    }
  }
  return blobs;
}

ToolRecord describe_tool(const std::string& name, std::string_view listing_text) {
  const ToolListing listing = parse_listing(listing_text);
  ToolRecord tool{{.name = name,
                   .listing = {sha256(listing_text)},
                   .listing_size = listing_text.size(),
                   .options_variable = options_variable_of(listing)}};
  for (const auto& [program, variable] : {std::pair{"java", "JAVA_HOME"}, {"mvn", "MAVEN_HOME"}}) {
    if (const auto home = home_of(listing, program); home && wording::is_utf8(*home)) {
      tool.current.homes[variable] = *home;
    }
  }
  for (const ToolEntry& entry : listing) {
    tool.files += entry.kind == Kind::file ? 1 : 0;
    tool.bytes += entry.size;
  }
  return tool;
}

}  // namespace drover
