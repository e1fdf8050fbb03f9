// Lines from a terminal, with libedit's editing, history and completion.
#pragma once

#include <cstdio>
#include <exception>

#include "tools/console/completion.hpp"
#include "tools/console/history.hpp"

namespace drover::console {

class Prompt {
 public:
  Prompt(std::optional<fs::path> history_file, Lookup lookup);
  Prompt(const Prompt&) = delete;
  Prompt& operator=(const Prompt&) = delete;

  /// Nothing at the end of input. A signal makes it throw Interrupted. Either way, the terminal is
  /// as it was before.
  std::optional<std::string> next();

 private:
  // libedit calls these two. No exception may pass through it, so they leave theirs in `thrown_`.
  static int on_read(EditLine* editor, wchar_t* key);
  static unsigned char on_tab(EditLine* editor, int key);
  static Prompt& owner_of(EditLine* editor);

  unsigned char complete_word();
  void list(const Words& choices) const;

  Lookup lookup_;
  std::FILE* screen_;
  TypedLines history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
  std::exception_ptr thrown_;
};

}  // namespace drover::console
