#include "config/glob.hpp"

#include <fnmatch.h>

#include <sstream>

namespace drover {
namespace {

constexpr std::string_view any_depth = "**";

std::vector<std::string> segments_of(std::string_view pattern) {
  std::vector<std::string> segments;
  std::istringstream text{std::string(pattern)};
  for (std::string segment; std::getline(text, segment, '/');) {
    if (!segment.empty() && segment != ".") {
      segments.push_back(segment);
    }
  }
  // A plain name may be a folder's, and then stands for all in it.
  if (segments.empty() || pattern.ends_with('/') ||
      segments.back().find_first_of("*?[") == std::string::npos) {
    segments.emplace_back(any_depth);
  }
  return segments;
}

}  // namespace

Glob::Glob(std::string_view pattern)
    : segments_(std::make_shared<std::vector<std::string>>(segments_of(pattern))) {
  reach(0);
}

Glob Glob::after(const std::string& name, bool must_be_named) const {
  Glob rest = *this;
  rest.places_.clear();
  for (const std::size_t place : places_) {
    if (place == segments_->size()) {
      continue;
    }
    const std::string& segment = (*segments_)[place];
    if (segment == any_depth) {
      if (!must_be_named) {
        rest.reach(place);
      }
    } else if (segment == name || ::fnmatch(segment.c_str(), name.c_str(), 0) == 0) {
      rest.reach(place + 1);
    }
  }
  return rest;
}

bool Glob::matches(const std::string& path) const {
  Glob rest = *this;
  std::istringstream text(path);
  for (std::string name; std::getline(text, name, '/');) {
    rest = rest.after(name);
  }
  return rest.matches_file();
}

void Glob::reach(std::size_t place) {
  places_.insert(place);
  while (place < segments_->size() && (*segments_)[place] == any_depth) {
    places_.insert(++place);
  }
}

}  // namespace drover
