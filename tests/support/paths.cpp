#include "tests/support/paths.hpp"

#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover::test {

fs::path source_folder() { return SOURCE_FOLDER; }
fs::path build_folder() { return BUILD_FOLDER; }
fs::path drover_program() { return build_folder() / "drover"; }

Scratch::Scratch()
    : path_(fs::canonical(fs::temp_directory_path()) / ("drover-test-" + random_hex(6))) {
  fs::create_directory(path_);
}

Scratch::~Scratch() {
  result_of([this] { remove_tree(path_); });
}

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  replace_file(file, content);
  return file;
}

}  // namespace drover::test
