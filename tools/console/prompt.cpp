#include "tools/console/prompt.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "config/wording.hpp"
#include "tools/cli/output.hpp"
#include "tools/console/terminal.hpp"
#include "tools/console/words.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::console {
namespace {

constexpr std::size_t choices_shown = 100;

const char* prompt_text(EditLine* /*editor*/) { return "drover> "; }

/// In the "C" locale libedit drops all but ASCII, and drover's text is UTF-8 everywhere.
std::FILE* prepare_screen() {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return ::isatty(STDOUT_FILENO) == 1 ? stdout : stderr;
}

/// Nothing at the end of input. Skips bytes that make no character.
std::optional<wchar_t> read_key() {
  std::mbstate_t state{};
  while (true) {
    wait_until_ready(STDIN_FILENO, POLLIN);
    char byte = 0;
    if (::read(STDIN_FILENO, &byte, 1) != 1) {
      return std::nullopt;
    }
    wchar_t key = 0;
    const std::size_t outcome = std::mbrtowc(&key, &byte, 1, &state);
    if (outcome <= 1) {
      return key;
    }
    if (outcome == static_cast<std::size_t>(-1)) {
      state = {};
    }
  }
}

/// Of sorted words. It never ends inside a character.
std::string common_beginning(const Words& words) {
  const std::string& first = words.front();
  std::string common(first.begin(), std::ranges::mismatch(first, words.back()).in1);
  while (!wording::is_utf8(common)) {
    common.pop_back();
  }
  return common;
}

std::string escaped(std::string_view text) {
  std::string typed;
  for (const char character : text) {
    typed += std::string_view(" '\"\\").find(character) == std::string_view::npos ? "" : "\\";
    typed += character;
  }
  return typed;
}

}  // namespace

Prompt::Prompt(std::optional<fs::path> history_file, Lookup lookup)
    : lookup_(std::move(lookup)),
      screen_(prepare_screen()),
      history_(std::move(history_file)),
      editor_(::el_init("drover", stdin, screen_, stderr), ::el_end) {
  EditLine* editor = editor_.get();
  if (editor == nullptr) {
    throw_errno("can't prepare the prompt");
  }
  ::el_set(editor, EL_CLIENTDATA, this);
  ::el_set(editor, EL_PROMPT, prompt_text);
  ::el_set(editor, EL_EDITOR, "emacs");
  ::el_set(editor, EL_HIST, ::history, history_.for_libedit());
  ::el_set(editor, EL_GETCFN, on_read);
  ::el_wset(editor, EL_ADDFN, L"complete", L"Complete the word", on_tab);  // el_set leaks these.
  for (const auto& [key, action] : {std::pair{"^I", "complete"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"}}) {
    ::el_set(editor, EL_BIND, key, action, nullptr);
  }
  ::el_source(editor, nullptr);
}

std::optional<std::string> Prompt::next() {
  // After Ctrl-Z the shell has had the terminal, so SIGCONT too calls for a new prompt.
  const CatchSignals signals({SIGINT, SIGTERM, SIGCONT});
  ::el_resize(editor_.get());
  int length = 0;
  const char* typed = ::el_gets(editor_.get(), &length);
  std::fflush(screen_);
  if (thrown_) {
    std::rethrow_exception(std::exchange(thrown_, nullptr));
  }
  if (typed == nullptr) {
    std::fputs("\n", screen_);
    return std::nullopt;
  }
  std::string line = typed;
  line.erase(line.find_last_not_of("\r\n") + 1);
  history_.add(line);
  return line;
}

Prompt& Prompt::owner_of(EditLine* editor) {
  void* owner = nullptr;
  ::el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<Prompt*>(owner);
}

int Prompt::on_read(EditLine* editor, wchar_t* key) {
  Prompt& prompt = owner_of(editor);
  try {
    const auto read = prompt.thrown_ ? std::nullopt : read_key();
    *key = read.value_or(L'\0');
    return read ? 1 : 0;
  } catch (...) {
    prompt.thrown_ = std::current_exception();
    return 0;
  }
}

unsigned char Prompt::on_tab(EditLine* editor, int /*key*/) {
  Prompt& prompt = owner_of(editor);
  try {
    return prompt.complete_word();
  } catch (...) {
    prompt.thrown_ = std::current_exception();
    return CC_NORM;
  }
}

unsigned char Prompt::complete_word() {
  // A mark at the cursor makes a last word even after a blank. A comment swallows it.
  constexpr char mark = '\1';
  const LineInfo* line = ::el_line(editor_.get());
  const auto split =
      result_of([&] { return split_words(std::string(line->buffer, line->cursor) + mark); });
  if (!split || split.value().empty() || !split.value().back().ends_with(mark)) {
    return CC_ERROR;
  }
  Words words = split.value();
  words.back().pop_back();

  const Words choices = complete(words, lookup_, true);
  if (choices.empty()) {
    return CC_ERROR;
  }
  const bool is_whole = choices.size() == 1 && !choices.front().ends_with('/');
  const std::string common = common_beginning(choices);
  const std::string rest =
      escaped(common.substr(std::min(words.back().size(), common.size()))) + (is_whole ? " " : "");
  if (rest.empty()) {
    list(choices);
    return CC_REDISPLAY;
  }
  ::el_insertstr(editor_.get(), rest.c_str());
  return CC_REFRESH;
}

void Prompt::list(const Words& choices) const {
  const std::size_t count = std::min(choices.size(), choices_shown);
  const std::size_t width = std::ranges::max(choices, {}, &std::string::size).size() + 2;
  const std::size_t columns =
      std::max(size_of_terminal(::fileno(screen_)).columns / width, std::size_t{1});
  std::vector<cli::Table::Row> rows((count + columns - 1) / columns);
  for (std::size_t index = 0; index < count; ++index) {
    rows[index % rows.size()].push_back(choices[index]);
  }
  cli::Table table;
  for (cli::Table::Row& row : rows) {
    table.add(std::move(row));
  }
  const std::size_t more = choices.size() - count;
  fmt::print(screen_, "\n{}{}", table.text(), more > 0 ? fmt::format("and {} more\n", more) : "");
}

}  // namespace drover::console
