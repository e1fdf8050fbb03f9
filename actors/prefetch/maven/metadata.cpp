#include "actors/prefetch/maven/metadata.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

namespace drover {
namespace {

/// What stands inside each such element. Programs write these files, so their tags are plain.
std::vector<std::string_view> contents_of(const std::string& element, std::string_view text) {
  std::vector<std::string_view> contents;
  const std::string opening = "<" + element + ">";
  for (auto at = text.find(opening); at != text.npos; at = text.find(opening)) {
    text.remove_prefix(at + opening.size());
    const std::size_t end = text.find("</" + element + ">");
    if (end == text.npos) {
      break;
    }
    contents.push_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return contents;
}

std::string_view first_of(const std::string& element, std::string_view text) {
  const auto contents = contents_of(element, text);
  return contents.empty() ? "" : contents.front();
}

}  // namespace

std::string merge_metadata(const std::vector<std::string>& documents) {
  std::string merged = *std::ranges::max_element(
      documents, {}, [](const std::string& text) { return first_of("lastUpdated", text); });
  for (const std::string item : {"version", "plugin"}) {
    const std::string list = item + "s";
    std::string items;
    std::set<std::string_view> seen;
    for (const std::string& document : documents) {
      for (const std::string_view content : contents_of(item, first_of(list, document))) {
        if (seen.insert(content).second) {
          items.append("<" + item + ">").append(content).append("</" + item + ">");
        }
      }
    }
    boost::replace_first(merged, "<" + list + "/>", "<" + list + "></" + list + ">");
    if (const auto own = contents_of(list, merged); !own.empty()) {
      merged.replace(static_cast<std::size_t>(own[0].data() - merged.data()), own[0].size(), items);
    }
  }
  return merged;
}

}  // namespace drover
