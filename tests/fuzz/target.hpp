// A fuzz target feeds any bytes to one parser. It may refuse them by throwing Error. Any other
// exception is a finding, like a broken promise, a hang, or a sanitizer's report.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover::fuzz {

struct Target {
  std::string_view name;
  void (*feed)(std::string_view input);
  /// Sound inputs to start from. tools/dev/fuzz adds those that take a JDK or are files already.
  std::vector<std::string> seeds;
};

std::vector<Target> class_targets();
std::vector<Target> config_targets();
std::vector<Target> import_targets();
std::vector<Target> launcher_targets();
std::vector<Target> name_targets();
std::vector<Target> output_targets();
std::vector<Target> peer_targets();
std::vector<Target> request_targets();
std::vector<Target> storage_targets();

/// Aborts unless the promise is kept.
void require(bool is_kept, std::string_view promise);

/// Goes on if the work throws an Error, so that one input can be given to several parsers.
void if_accepted(const std::function<void()>& work);

/// Parts one input into several.
constexpr std::string_view cut = "<cut>";
/// What stands before the first cut, and what stands after it.
std::pair<std::string, std::string> halves(std::string_view input);

/// This process's own folder.
const fs::path& scratch();
/// Gives a file in that folder this content, and returns its path.
fs::path file_with(std::string_view content, const fs::path& name = "input");

}  // namespace drover::fuzz
