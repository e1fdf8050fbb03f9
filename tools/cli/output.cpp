#include "tools/cli/output.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/file.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

std::size_t characters_in(const std::string& utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::size_t print_some(std::string_view bytes) {
  wait_until_ready(STDOUT_FILENO, POLLOUT);  // A full pipe must not make Ctrl-C wait.
  const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
  if (count < 0 && errno == EPIPE) {
    throw OutputClosed{};
  }
  if (count < 0 && errno != EINTR && errno != EAGAIN) {
    throw_errno("can't write to standard output");
  }
  return count < 0 ? 0 : static_cast<std::size_t>(count);
}

void print(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(print_some(bytes));
  }
}

void say(std::string_view sentence) {
  std::fputs(("drover: " + printable(sentence) + "\n").c_str(), stderr);
}

void show_progress(std::string_view text) {
  if (::isatty(STDERR_FILENO) == 1) {
    std::fputs(("\r\x1b[K" + printable(text)).c_str(), stderr);
  }
}

void Table::add(Row row) {
  std::ranges::transform(row, row.begin(), printable);
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::vector<std::size_t> widths;
  for (const Row& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], characters_in(row[column]));
    }
  }
  std::string text;
  for (const Row& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += row[column] + std::string(widths[column] - characters_in(row[column]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace drover::cli
