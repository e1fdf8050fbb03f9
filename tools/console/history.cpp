#include "tools/console/history.hpp"

#include <unistd.h>

#include "messages/result.hpp"
#include "tools/cli/output.hpp"

namespace drover::console {
namespace {

constexpr int lines_kept = 1000;
constexpr std::size_t longest_line = 4096;

}  // namespace

TypedLines::TypedLines(std::optional<fs::path> file) : file_(std::move(file)), lines_(load()) {}

void TypedLines::add(const std::string& line) {
  if (line.empty() || line.starts_with(' ') || line.size() > longest_line) {
    return;
  }
  HistEvent event{};
  ::history(lines_.get(), &event, H_ENTER, line.c_str());
  if (file_) {
    if (const auto stored = result_of([&] { store(*file_, line); }); !stored) {
      cli::say(std::string("this console's history won't be kept: ") + stored.error().what());
      file_.reset();
    }
  }
}

TypedLines::List TypedLines::load() const {
  List lines(::history_init(), ::history_end);
  HistEvent event{};
  ::history(lines.get(), &event, H_SETSIZE, lines_kept);
  ::history(lines.get(), &event, H_SETUNIQUE, 1);
  if (file_) {
    ::history(lines.get(), &event, H_LOAD, file_->c_str());
  }
  return lines;
}

/// Adds to what the file holds now, so that the lines of other consoles stay.
void TypedLines::store(const fs::path& file, const std::string& line) const {
  const List lines = load();
  const fs::path draft = file.string() + "." + std::to_string(::getpid());
  HistEvent event{};
  ::history(lines.get(), &event, H_ENTER, line.c_str());
  fs::create_directories(file.parent_path());
  if (::history(lines.get(), &event, H_SAVE, draft.c_str()) < 0) {  // For its owner's eyes only.
    throw_errno("can't write " + draft.string());
  }
  fs::rename(draft, file);
}

}  // namespace drover::console
