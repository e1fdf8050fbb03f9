#include "tools/top/pane.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace drover::top {
namespace {

constexpr int gap = 2;
constexpr int least_last_width = 10;
constexpr int number_width = 9;  ///< So that columns stand still while their numbers change.

bool comes_before(const Cell& one, const Cell& other) {
  return one.rank != other.rank ? one.rank > other.rank
                                : ::strverscmp(one.text.c_str(), other.text.c_str()) < 0;
}

/// As wide as their cells. Until all fit, the last gives way, and then the widest.
std::vector<int> column_widths(const Table& table, const std::vector<const Row*>& rows, int room) {
  std::vector<int> widths;
  for (const Column& column : table.columns) {
    int width = column.is_number ? number_width : static_cast<int>(column.name.size()) + 1;
    for (const Row* row : rows) {
      width = std::max(width, Line(row->cells[widths.size()].text).width());
    }
    widths.push_back(std::min(width, room));
    room -= gap;
  }
  for (int excess = std::reduce(widths.begin(), widths.end()) - room; excess > 0; --excess) {
    --(widths.back() > least_last_width ? widths.back() : *std::ranges::max_element(widths));
  }
  return widths;
}

Line draw_row(const Table& table, const Row& row, const std::vector<int>& widths) {
  Line line(" ");
  for (std::size_t index = 0; index < widths.size(); ++index) {
    const Line text(row.cells[index].text, row.cells[index].tone);
    const int indent = table.columns[index].is_number ? widths[index] - text.width() : 0;
    line.add(repeated(" ", index == 0 ? 0 : gap));
    line.add(Line(repeated(" ", indent)).add(text).fitted(widths[index]));
  }
  return line;
}

}  // namespace

void Pane::move(int rows) {
  if (const auto all = this->rows(); !all.empty()) {
    place_ = std::clamp(place_in(all) + rows, 0, static_cast<int>(all.size()) - 1);
    selected_key_ = all[static_cast<std::size_t>(place_)]->key;
  }
}

void Pane::shift_order(int columns) {
  const auto count = static_cast<int>(table_->columns.size());
  order_ = static_cast<std::size_t>((static_cast<int>(order_) + count + columns) % count);
  is_reversed_ = false;
}

std::vector<const Row*> Pane::rows() const {
  const auto matches = [&](const Cell& cell) {
    return cell.text.find(filter) != std::string::npos;
  };
  std::vector<const Row*> rows;
  for (const Row& row : table_->rows) {
    if (std::ranges::any_of(row.cells, matches)) {
      rows.push_back(&row);
    }
  }
  std::ranges::stable_sort(rows, comes_before,
                           [&](const Row* row) -> const Cell& { return row->cells[order_]; });
  if (is_reversed_) {
    std::ranges::reverse(rows);
  }
  return rows;
}

const Row* Pane::selected() const {
  const auto all = rows();
  return all.empty() ? nullptr : all[static_cast<std::size_t>(place_in(all))];
}

Lines Pane::draw(int number, bool has_focus, int width, int height) {
  const auto all = rows();
  const auto count = static_cast<int>(all.size());
  const int room = std::max(height - 2, 1);
  place_ = place_in(all);
  first_shown_ = std::clamp(first_shown_, place_ - room + 1, place_);
  first_shown_ = std::clamp(first_shown_, 0, std::max(count - room, 0));
  const int last = std::min(first_shown_ + room, count);
  const std::vector shown(all.begin() + first_shown_, all.begin() + last);

  const Tone tone = has_focus ? Tone::accent : Tone::faint;
  Line title(number == 0 ? "" : fmt::format("{} ", number), tone);
  title.add(table_->title, Tone::strong);
  title.add(count > room ? fmt::format(" {}-{} of {}", first_shown_ + 1, last, count) : "", tone);
  title.add(filter.empty() ? "" : " /" + filter, Tone::warning);

  const std::vector<int> widths = column_widths(*table_, shown, width);
  const Line names = draw_row(*table_, heading(), widths).fitted(width);
  Lines lines{rule(title, tone, width), has_focus ? names.in_tone(Tone::bar) : names};
  for (int place = first_shown_; place < last; ++place) {
    const Line line =
        draw_row(*table_, *all[static_cast<std::size_t>(place)], widths).fitted(width);
    lines.push_back(has_focus && place == place_ ? line.in_tone(Tone::selected) : line);
  }
  if (all.empty()) {
    lines.push_back(
        Line(" ").add(filter.empty() ? table_->when_empty : "Nothing matches.", Tone::faint));
  }
  lines.resize(static_cast<std::size_t>(std::max(height, 0)));
  return lines;
}

int Pane::place_in(const std::vector<const Row*>& rows) const {
  const auto found = std::ranges::find(rows, selected_key_, &Row::key);
  return found != rows.end() ? static_cast<int>(found - rows.begin())
                             : std::max(std::min(place_, static_cast<int>(rows.size()) - 1), 0);
}

Row Pane::heading() const {
  Row row;
  for (const Column& column : table_->columns) {
    const char* arrow = column.is_number != is_reversed_ ? "▼" : "▲";
    row.cells.push_back(
        {std::string(column.name) + (row.cells.size() == order_ ? arrow : ""), Tone::faint});
  }
  return row;
}

Line rule(const Line& title, Tone tone, int width) {
  Line line("── ", tone);
  line.add(title).add(" ");
  return line.add(repeated("─", width - line.width()), tone);
}

}  // namespace drover::top
