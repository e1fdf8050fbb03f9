// What keys do, and what the whole screen shows. It knows no terminal and no network.
#pragma once

#include "tools/top/keys.hpp"
#include "tools/top/pane.hpp"

namespace drover::top {

class Screen {
 public:
  explicit Screen(Model& model);

  /// False if the user is done.
  bool press(Key key);
  /// Exactly `height` lines, each `width` wide.
  Lines draw(int width, int height, Clock::time_point now);

 private:
  enum class Page : std::uint8_t { panes, stages, actor, log, help };

  void press_in_filter(Key key);
  void press_in_panes(Key key);
  void press_in_table(Key key);
  void open_selected();
  void open_stages();
  void go_back();
  void turn_to(Page page);
  /// The one that keys act on.
  Pane& pane() { return page_ == Page::stages ? stages_ : panes_[focus_]; }
  /// How many lines the key moves by.
  int stride(Key key) const;

  Lines draw_panes(int width, int height);
  Lines draw_stages(int width, int height);
  Lines draw_fields(int width, int height);
  Lines draw_log(int width, int height);
  Line draw_keys();

  Model& model_;
  std::vector<Pane> panes_;
  Pane stages_;
  std::size_t focus_ = builds_pane;
  bool is_zoomed_ = false;
  bool is_filtering_ = false;

  Page page_ = Page::panes;
  std::string actor_;
  int page_height_ = 1;
  std::int64_t first_line_ = 0;
  int first_column_ = 0;
  bool is_following_ = true;
};

}  // namespace drover::top
