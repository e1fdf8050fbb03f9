#include "tools/top/terminal.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <map>

#include "config/wording.hpp"
#include "messages/result.hpp"
#include "tools/cli/homes.hpp"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <termcap.h>

namespace drover::top {
namespace {

constexpr std::array fatal_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                   SIGXCPU, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL};
constexpr int escape_delay_ms = 50;

struct Look {
  short colour;
  attr_t with_colour;
  attr_t without_colour;
};

/// For each Tone. Reversing, in place of a background, suits light and dark terminals alike.
constexpr std::array<Look, 10> looks{{{-1, A_NORMAL, A_NORMAL},
                                      {-1, A_DIM, A_DIM},
                                      {-1, A_BOLD, A_BOLD},
                                      {COLOR_CYAN, A_NORMAL, A_NORMAL},
                                      {COLOR_GREEN, A_NORMAL, A_NORMAL},
                                      {COLOR_YELLOW, A_NORMAL, A_NORMAL},
                                      {COLOR_RED, A_BOLD, A_BOLD},
                                      {COLOR_MAGENTA, A_BOLD, A_BOLD},
                                      {COLOR_GREEN, A_REVERSE, A_BOLD | A_UNDERLINE},
                                      {COLOR_CYAN, A_REVERSE, A_REVERSE}}};

// A signal's handler can't call ncurses, so what it needs is made ready here.
termios first_modes;
std::string farewell;

void restore_and_die(int number) {
  [[maybe_unused]] const auto written = ::write(STDOUT_FILENO, farewell.data(), farewell.size());
  ::tcsetattr(STDIN_FILENO, TCSANOW, &first_modes);
  ::signal(number, SIG_DFL);
  ::raise(number);
}

/// Null if the terminal lacks it.
const char* capability(const char* name) { return ::tigetstr(name); }

void prepare_for_signals() {
  for (const char* name : {"sgr0", "cnorm", "rmkx", "rmcup"}) {
    ::tputs(capability(name), 1, [](int byte) {
      farewell += static_cast<char>(byte);
      return byte;
    });
  }
  for (const int number : fatal_signals) {
    if (::signal(number, restore_and_die) == SIG_IGN) {
      ::signal(number, SIG_IGN);
    }
  }
}

}  // namespace

Terminal::Terminal() {
  if (::tcgetattr(STDIN_FILENO, &first_modes) != 0 || ::isatty(STDOUT_FILENO) == 0) {
    throw Error(Error::Kind::invalid,
                "top needs a terminal for its input and output; in a script, use `drover status`, "
                "`agents`, `queue` or `actors`");
  }
  std::setlocale(LC_CTYPE, "");
  const bool is_known = ::newterm(nullptr, stdout, stdin) != nullptr;
  if (!is_known || capability("cup") == nullptr) {
    ::endwin();
    throw Error(Error::Kind::invalid,
                "top can't draw on a terminal of the type " +
                    wording::quote(cli::environment_variable("TERM").value_or("")) +
                    "; set TERM to one such as xterm-256color");
  }
  prepare_for_signals();
  ::cbreak();
  ::noecho();
  ::curs_set(0);
  ::keypad(stdscr, true);
  ::set_escdelay(escape_delay_ms);
  has_colour_ = !cli::environment_variable("NO_COLOR") && ::has_colors() && ::start_color() == OK &&
                ::use_default_colors() == OK;
  for (std::size_t tone = 1; has_colour_ && tone < looks.size(); ++tone) {
    ::init_pair(static_cast<short>(tone), looks[tone].colour, -1);
  }
}

Terminal::~Terminal() { ::endwin(); }

int Terminal::width() const { return COLS; }
int Terminal::height() const { return LINES; }

void Terminal::show(const Lines& picture) const {
  ::erase();
  for (int row = 0; const Line& line : picture) {
    ::move(row++, 0);
    for (const Span& span : line.spans()) {
      const Look& look = looks.at(static_cast<std::size_t>(span.tone));
      const bool is_coloured = has_colour_ && look.colour >= 0;
      ::attr_set(has_colour_ ? look.with_colour : look.without_colour,
                 is_coloured ? static_cast<short>(span.tone) : short{0}, nullptr);
      ::addwstr(span.text.c_str());
    }
  }
  ::refresh();
}

Key Terminal::read_key(Duration patience) const {
  static const std::map<int, Key> named{
      {KEY_UP, up},         {KEY_DOWN, down},       {KEY_LEFT, left}, {KEY_RIGHT, right},
      {KEY_PPAGE, page_up}, {KEY_NPAGE, page_down}, {KEY_HOME, home}, {KEY_END, end},
      {'\t', tab},          {KEY_BTAB, back_tab},   {'\n', enter},    {KEY_ENTER, enter},
      {'\x1b', escape},     {KEY_BACKSPACE, erase}, {'\b', erase},    {'\x7f', erase},
      {KEY_F(1), Key{'?'}}};
  ::timeout(static_cast<int>(patience.count()));
  const int code = ::getch();
  if (pollfd input{STDIN_FILENO, 0, 0}; code == ERR && ::poll(&input, 1, 0) > 0) {
    return hang_up;
  }
  if (const auto found = named.find(code); found != named.end()) {
    return found->second;
  }
  return code >= ' ' && code <= '~' ? static_cast<Key>(code) : no_key;
}

}  // namespace drover::top
