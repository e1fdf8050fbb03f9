#include "tools/top/screen.hpp"

#include <algorithm>

#include "tools/top/gauges.hpp"

namespace drover::top {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

constexpr int far = 1'000'000;
constexpr int least_pane_height = 3;
constexpr int least_height_for_gauges = 16;
constexpr int least_height_for_gaps = 26;
constexpr std::size_t filter_limit = 200;

const Fields help{
    {"Tab, 1-4", "Go to another pane"},
    {"Up Down, k j", "Move; also PgUp, PgDn, Home or g, End or G"},
    {"Enter", "Open a build's or a stage's log, an actor, or an agent's actors"},
    {"s", "Show a build's stages"},
    {"Left Right, < >", "Sort by another column; in a log or an actor, scroll sideways"},
    {"r", "Reverse the order"},
    {"/", "Show only the rows that hold some text"},
    {"z", "Give the pane the whole screen, or take it back"},
    {"End", "In a log, follow it again"},
    {"Esc", "Go back, or drop the filter"},
    {"?", "Show this"},
    {"q", "Go back, or leave"}};

Key without_alias(Key key) {
  constexpr std::string_view aliases = "kj<>gG";
  constexpr std::array meanings{up, down, left, right, home, end};
  const std::size_t index = aliases.find(key);
  return index == std::string_view::npos ? key : meanings.at(index);
}

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

/// Deals out lines in turn to those who want more.
std::vector<int> share(const std::vector<int>& wishes, int room) {
  std::vector<int> shares(wishes.size());
  while (room > 0 && shares != wishes) {
    for (std::size_t index = 0; index < wishes.size() && room > 0; ++index) {
      if (shares[index] < wishes[index]) {
        ++shares[index];
        --room;
      }
    }
  }
  return shares;
}

}  // namespace

Screen::Screen(Model& model)
    : model_(model), panes_(model.tables.begin(), model.tables.end()), stages_(model.stage_table) {}

bool Screen::press(Key key) {
  if (key == hang_up || (key == 'q' && page_ == Page::panes && !is_filtering_)) {
    return false;
  }
  if (is_filtering_) {
    press_in_filter(key);
    return true;
  }
  key = without_alias(key);
  if (key == '?') {
    page_ == Page::help ? go_back() : turn_to(Page::help);
  } else if (page_ == Page::panes) {
    press_in_panes(key);
  } else if (key == 'q' || (key == escape && (page_ != Page::stages || stages_.filter.empty()))) {
    go_back();
  } else if (page_ == Page::stages) {
    press_in_table(key);
  } else if (key == left || key == right) {
    first_column_ = std::max(first_column_ + (key == left ? -20 : 20), 0);
  } else if (stride(key) != 0) {
    first_line_ += stride(key);
    is_following_ = key == end;
  }
  return true;
}

void Screen::press_in_filter(Key key) {
  std::string& filter = pane().filter;
  is_filtering_ = key != enter && key != escape;
  if (key == escape) {
    filter.clear();
  } else if (key == erase && !filter.empty()) {
    filter.pop_back();
  } else if (key >= ' ' && filter.size() < filter_limit) {
    filter += static_cast<char>(key);
  }
}

void Screen::press_in_panes(Key key) {
  if (key == tab || key == back_tab) {
    focus_ = (focus_ + (key == tab ? 1 : pane_count - 1)) % pane_count;
  } else if (key >= '1' && key <= '4') {
    focus_ = static_cast<std::size_t>(key - '1');
  } else if (key == 'z') {
    is_zoomed_ = !is_zoomed_;
  } else if (key == 's') {
    open_stages();
  } else {
    press_in_table(key);
  }
}

void Screen::press_in_table(Key key) {
  Pane& pane = this->pane();
  if (key == left || key == right) {
    pane.shift_order(key == left ? -1 : 1);
  } else if (key == 'r') {
    pane.reverse();
  } else if (key == '/' || key == escape) {
    pane.filter.clear();
    is_filtering_ = key == '/';
  } else if (key == enter) {
    open_selected();
  } else if (stride(key) != 0) {
    pane.move(stride(key));
  }
}

void Screen::open_selected() {
  const Row* row = pane().selected();
  if (row == nullptr) {
    return;
  }
  if (page_ == Page::stages) {
    const OpenStages& build = *model_.open_stages;
    turn_to(Page::log);
    model_.log = OpenLog{build.path, build.title + " " + row->key, row->key};
  } else if (focus_ == agents_pane) {
    focus_ = actors_pane;
    panes_[focus_].filter = row->key + "/";
  } else if (focus_ == actors_pane) {
    turn_to(Page::actor);
    actor_ = row->key;
  } else {
    turn_to(Page::log);
    model_.log = OpenLog{row->key, row->cells.front().text};
  }
}

void Screen::open_stages() {
  const Row* row = pane().selected();
  if (row != nullptr && (focus_ == builds_pane || focus_ == queue_pane)) {
    turn_to(Page::stages);
    model_.open_stages = OpenStages{row->key, row->cells.front().text};
    model_.stage_table.title = "Stages of " + row->cells.front().text;
    model_.stage_table.rows.clear();
    stages_ = Pane(model_.stage_table);
  }
}

void Screen::go_back() {
  if (page_ == Page::stages) {
    model_.open_stages.reset();
  }
  turn_to(model_.open_stages ? Page::stages : Page::panes);
}

void Screen::turn_to(Page page) {
  page_ = page;
  first_line_ = first_column_ = 0;
  is_following_ = true;
  model_.log.reset();
}

int Screen::stride(Key key) const {
  const std::map<Key, int> strides{
      {up, -1},     {down, 1}, {page_up, -page_height_}, {page_down, page_height_},
      {home, -far}, {end, far}};
  return strides.contains(key) ? strides.at(key) : 0;
}

Lines Screen::draw(int width, int height, Clock::time_point now) {
  Lines lines{draw_title(model_, now, width)};
  if (height >= least_height_for_gauges && model_.heard_at) {
    append(lines, draw_gauges(model_, width));
  }
  lines.push_back(draw_trouble(model_));

  const int room = std::max(height - static_cast<int>(lines.size()) - 1, least_pane_height);
  if (model_.heard_at || page_ == Page::help) {
    append(lines, page_ == Page::panes    ? draw_panes(width, room)
                  : page_ == Page::stages ? draw_stages(width, room)
                  : page_ == Page::log    ? draw_log(width, room)
                                          : draw_fields(width, room));
  }
  lines.resize(static_cast<std::size_t>(std::max(height, 1)));
  lines.back() = draw_keys();
  for (Line& line : lines) {
    line = line.fitted(width);
  }
  return lines;
}

Lines Screen::draw_panes(int width, int height) {
  std::vector<int> heights(pane_count);
  const bool has_gaps = !is_zoomed_ && height >= least_height_for_gaps;
  if (is_zoomed_ || height < pane_count * least_pane_height) {
    heights[focus_] = height;
  } else {
    std::ranges::transform(model_.tables, heights.begin(), [](const Table& table) {
      return std::max(static_cast<int>(table.rows.size()) + 2, least_pane_height);
    });
    heights = share(heights, height - (has_gaps ? pane_count - 1 : 0));
  }
  page_height_ = std::max(heights[focus_] - 2, 1);
  Lines lines;
  for (std::size_t index = 0; index < pane_count; ++index) {
    append(lines,
           panes_[index].draw(static_cast<int>(index) + 1, index == focus_, width, heights[index]));
    append(lines, Lines(has_gaps ? 1 : 0));
  }
  return lines;
}

Lines Screen::draw_stages(int width, int height) {
  const std::string& trouble = model_.open_stages->trouble;
  Lines lines(trouble.empty() ? 0 : 1, Line(" ").add(trouble, Tone::bad));
  height -= static_cast<int>(lines.size());
  page_height_ = std::max(height - 2, 1);
  append(lines, stages_.draw(0, true, width, height));
  return lines;
}

Lines Screen::draw_fields(int width, int height) {
  const Fields fields = page_ == Page::help ? help : model_.describe_actor(actor_);
  int name_width = 0;
  for (const auto& field : fields) {
    name_width = std::clamp(Line(field.first).width(), name_width, std::max(width / 2, name_width));
  }
  page_height_ = height - 1;
  first_line_ = std::max<std::int64_t>(std::min(first_line_, std::ssize(fields) - page_height_), 0);

  Line title(page_ == Page::help ? "Keys" : actor_, Tone::strong);
  Lines lines{
      rule(title.add(fields.empty() ? " has ended" : "", Tone::warning), Tone::accent, width)};
  for (auto field = fields.begin() + first_line_;
       field != fields.end() && std::ssize(lines) < height; ++field) {
    lines.push_back(Line(" ")
                        .add(field->first, Tone::accent)
                        .fitted(name_width + 1)
                        .add("  ")
                        .add(Line(field->second).slice(first_column_, width)));
  }
  return lines;
}

Lines Screen::draw_log(int width, int height) {
  const OpenLog& log = *model_.log;
  const auto& text = log.tail.lines();
  page_height_ = height - 1;
  const std::int64_t oldest = log.tail.dropped();
  const std::int64_t newest = oldest + std::max<std::int64_t>(std::ssize(text) - page_height_, 0);
  is_following_ = is_following_ || first_line_ >= newest;
  first_line_ = is_following_ ? newest : std::max(first_line_, oldest);

  Line title(log.title + " ", Tone::strong);
  title.add(log.state.text, log.state.tone)
      .add(is_following_ ? "" : " (End follows)", Tone::warning);
  Lines lines{rule(title, Tone::accent, width)};
  for (auto line = text.begin() + (first_line_ - oldest);
       line != text.end() && std::ssize(lines) < height; ++line) {
    lines.push_back(Line(" ").add(Line(*line).slice(first_column_, width)));
  }
  return lines;
}

Line Screen::draw_keys() {
  static const Fields in_panes{{"Tab", "pane"}, {"Enter", "open"}, {"s", "stages"}, {"/", "filter"},
                               {"z", "zoom"},   {"?", "help"},     {"q", "quit"}};
  static const Fields in_stages{
      {"Esc", "back"}, {"Enter", "log"}, {"<>", "sort"}, {"/", "filter"}, {"?", "help"}};
  static const Fields in_filter{{"Enter", "keep"}, {"Esc", "drop"}};
  static const Fields in_page{{"Esc", "back"}, {"Arrows", "scroll"}, {"?", "help"}};
  Line line(is_filtering_ ? " /" + pane().filter + "_  " : "", Tone::warning);
  for (const auto& [key, deed] : is_filtering_           ? in_filter
                                 : page_ == Page::panes  ? in_panes
                                 : page_ == Page::stages ? in_stages
                                                         : in_page) {
    line.add(" " + key + " ", Tone::bar).add(" " + deed + "  ");
  }
  return line;
}

}  // namespace drover::top
