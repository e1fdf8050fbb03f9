#include "actors/jvm/launcher_protocol.hpp"

#include <algorithm>

#include "actors/jvm/layout.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::string_view launch_format = "drover java launch 1";

/// Takes fields off a text in which each is its length, a colon and its bytes.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  static std::string of(std::string_view value) {
    return std::to_string(value.size()) + ":" + std::string(value);
  }

  std::string text() {
    const std::size_t colon = rest_.find(':');
    const std::size_t size = to_number(rest_.substr(0, colon));
    require(colon != std::string_view::npos && size < rest_.size() - colon);
    const std::string_view value = rest_.substr(colon + 1, size);
    rest_.remove_prefix(colon + 1 + size);
    return std::string(value);
  }
  std::uint32_t number() { return to_number(text()); }

  static void require(bool condition) {
    if (!condition) {
      throw Error(Error::Kind::invalid, "a java step's launch is damaged or of another version");
    }
  }

 private:
  static std::uint32_t to_number(std::string_view digits) {
    require(!digits.empty() && digits.size() < 10 &&
            digits.find_first_not_of("0123456789") == std::string_view::npos);
    return static_cast<std::uint32_t>(std::stoul(std::string(digits)));
  }

  std::string_view rest_;
};

}  // namespace

std::vector<JarRequest> parse_requests(std::string_view records,
                                       const std::vector<ClassPathFile>& files) {
  std::vector<JarRequest> requests;
  for (const auto& [offset, length, jar] : layout::Record::decode_all(records)) {
    if (jar < files.size() && offset < files[jar].size) {
      const ByteRange range{offset,
                            offset + std::min<std::uint64_t>(length, files[jar].size - offset)};
      requests.push_back({files[jar].digest, length > 0 ? std::optional(range) : std::nullopt});
    }
  }
  return requests;
}

std::vector<EntryRead> parse_trace(std::string_view records) {
  std::vector<EntryRead> entries;
  for (const layout::Record& record : layout::Record::decode_all(records)) {
    entries.push_back({record.tag, record.offset});
  }
  return entries;
}

std::vector<std::string> parse_class_list(std::string_view text) {
  std::vector<std::string> lines;
  // A last line with no end was cut short.
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(end + 1);
    const bool is_another_loaders = line.find(" super: ") != std::string_view::npos;
    if (line.starts_with('@')) {
      lines.emplace_back(line);
    } else if (!line.starts_with('#') && !is_another_loaders) {
      std::ranges::replace(lines.emplace_back(line.substr(0, line.find(' '))), '.', '/');
    }
  }
  return lines;
}

std::string write_java_launch(const JavaLaunch& launch) {
  std::string text = Fields::of(launch_format) + Fields::of(launch.folder);
  text += Fields::of(std::to_string(launch.command.size()));
  for (const std::string& argument : launch.command) {
    text += Fields::of(argument);
  }
  text += Fields::of(std::to_string(launch.placeholders.size()));
  for (const auto& [path, jar_folder, jar] : launch.placeholders) {
    text += Fields::of(path) + Fields::of(jar_folder) + Fields::of(std::to_string(jar));
  }
  return text;
}

JavaLaunch parse_java_launch(std::string_view text) {
  Fields fields(text);
  Fields::require(fields.text() == launch_format);
  JavaLaunch launch{.folder = fields.text()};
  for (auto count = fields.number(); count > 0; --count) {
    launch.command.push_back(fields.text());
  }
  Fields::require(!launch.command.empty());
  for (auto count = fields.number(); count > 0; --count) {
    launch.placeholders.push_back({fields.text(), fields.text(), fields.number()});
  }
  return launch;
}

}  // namespace drover
