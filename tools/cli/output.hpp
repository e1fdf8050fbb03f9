// What commands write. Results go to standard output, and drover's own remarks to standard error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover::cli {

/// Whoever read standard output has had enough. That is no failure, so it is no std::exception.
struct OutputClosed {};

/// Writes what standard output will take, unchanged, and returns how much that was.
std::size_t print_some(std::string_view bytes);
void print(std::string_view bytes);

/// One line on standard error, made safe for a terminal.
void say(std::string_view sentence);
/// Replaces the line of progress, if standard error is a terminal. An empty text clears it.
void show_progress(std::string_view text);

/// Aligned columns. A cell may hold anyone's text.
class Table {
 public:
  using Row = std::vector<std::string>;

  Table() = default;
  explicit Table(Row heading) { add(std::move(heading)); }

  void add(Row row);
  std::string text() const;

 private:
  std::vector<Row> rows_;
};

}  // namespace drover::cli
