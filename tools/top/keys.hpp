// The keys that top tells apart. Any other value is a printable ASCII character.
#pragma once

namespace drover::top {

enum Key : char {
  no_key,
  up,
  down,
  left,
  right,
  page_up,
  page_down,
  home,
  end,
  tab,
  back_tab,
  enter,
  escape,
  erase,
  hang_up
};

}  // namespace drover::top
