// The terminal, through ncurses. It is given back as it was when this goes, on Ctrl-Z, and on any
// signal that ends the process and can be caught.
#pragma once

#include "messages/ids.hpp"
#include "tools/top/keys.hpp"
#include "tools/top/line.hpp"

namespace drover::top {

class Terminal {
 public:
  /// Throws Error unless standard input and output are a terminal that can move its cursor.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  int width() const;
  int height() const;
  void show(const Lines& picture) const;
  /// Gives `no_key` if the time ran out, or the size changed.
  Key read_key(Duration patience) const;

 private:
  bool has_colour_ = false;
};

}  // namespace drover::top
