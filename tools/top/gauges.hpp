// The head of the screen: the farm at a glance, its rates, and whatever is wrong.
#pragma once

#include "tools/top/model.hpp"

namespace drover::top {

/// The last `width` values, newest on the right, scaled to the highest of them.
Line sparkline(const Series& series, int width);

/// The title, and whether the master answers.
Line draw_title(const Model& model, Clock::time_point now, int width);
Lines draw_gauges(const Model& model, int width);
/// Empty if all is well.
Line draw_trouble(const Model& model);

}  // namespace drover::top
