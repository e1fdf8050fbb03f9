// One table as the user has arranged it: its order, its filter, and a selection that stays with its
// row when the rows move.
#pragma once

#include "tools/top/model.hpp"

namespace drover::top {

class Pane {
 public:
  explicit Pane(const Table& table) : table_(&table), order_(table.usual_order) {}

  void move(int rows);
  /// Sorts by the column so many to the right.
  void shift_order(int columns);
  void reverse() { is_reversed_ = !is_reversed_; }

  /// Those that pass the filter, in order. They last until the model changes.
  std::vector<const Row*> rows() const;
  /// Null if there are no rows.
  const Row* selected() const;

  /// A title, a heading and rows: `height` lines. `number` is the pane's key, or 0 for none.
  Lines draw(int number, bool has_focus, int width, int height);

  std::string filter;

 private:
  int place_in(const std::vector<const Row*>& rows) const;
  Row heading() const;

  const Table* table_;
  std::size_t order_;
  bool is_reversed_ = false;
  std::string selected_key_;  ///< Empty until the user moves.
  int place_ = 0;             ///< Where the selection stays if its row goes.
  int first_shown_ = 0;
};

/// "── title ─────"
Line rule(const Line& title, Tone tone, int width);

}  // namespace drover::top
