#include "tools/top/gauges.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/units.hpp"

namespace drover::top {
namespace {

constexpr auto stale_after = std::chrono::seconds(3);
constexpr int label_width = 11;

Line label(std::string_view name) { return Line(" ").add(name, Tone::accent).fitted(label_width); }

std::string size_text(double bytes) { return describe_size(static_cast<std::uint64_t>(bytes)); }
std::string rate_text(double bytes) { return size_text(bytes) + "/s"; }

Line meter(int used, int total) {
  constexpr int width = 16;
  const auto filled =
      static_cast<int>(std::ceil(width * std::min(1.0, 1.0 * used / std::max(total, 1))));
  return Line(repeated("■", filled), used < total ? Tone::good : Tone::warning)
      .add(repeated("·", width - filled), Tone::faint)
      .add(fmt::format(" {}/{}", used, total), Tone::strong);
}

Line trend(std::string_view name, const Series& series, std::string (*describe)(double),
           int width) {
  constexpr int value_width = 11;
  // A slow disk may finish no sync between two polls, and that is when its figure matters.
  const auto last =
      std::find_if(series.rbegin(), series.rend(), [](auto value) { return value.has_value(); });
  const Line value =
      last == series.rend()
          ? Line("-", Tone::faint)
          : Line(describe(**last), last == series.rbegin() ? Tone::strong : Tone::faint);
  Line line = label(name).add(repeated(" ", value_width - value.width())).add(value).add(" ");
  return line.add(sparkline(series, width - line.width() - 1));
}

}  // namespace

Line sparkline(const Series& series, int width) {
  constexpr std::array bars{"▁", "▂", "▃", "▄",
                            "▅", "▆", "▇"};  // A full block would touch the line above.
  const int count = std::min(static_cast<int>(series.size()), std::max(width, 0));
  const Series shown(series.end() - count, series.end());
  const double highest = shown.empty() ? 0 : std::ranges::max(shown).value_or(0);
  Line line(repeated("▁", width - count), Tone::faint);
  for (const auto& value : shown) {
    if (value > 0) {
      line.add(bars.at(static_cast<std::size_t>(std::lround(*value / highest * (bars.size() - 1)))),
               Tone::good);
    } else {
      line.add(bars.front(), Tone::faint);
    }
  }
  return line;
}

Line draw_title(const Model& model, Clock::time_point now, int width) {
  Line pulse("live ", Tone::good);
  if (!model.heard_at) {
    pulse = Line("waiting for the master ", Tone::warning);
  } else if (now - *model.heard_at > stale_after || !model.farm_trouble.empty()) {
    const auto silence = std::chrono::ceil<std::chrono::seconds>(now - *model.heard_at);
    pulse = Line(fmt::format("no answer for {} ", describe_duration(silence)), Tone::bad);
  }
  return Line(" drover top ", Tone::selected)
      .add(" " + model.url)
      .fitted(width - pulse.width())
      .add(pulse);
}

Lines draw_gauges(const Model& model, int width) {
  constexpr int left_width = 40;
  const Summary& farm = model.summary;
  const int room = width - left_width;
  const auto row = [](const Line& left, const Line& right) {
    return left.fitted(left_width).add(right);
  };
  return {row(label("Executors").add(meter(farm.busy, farm.executors)),
              trend("Log rate", model.log_rate, rate_text, room)),
          row(label("Agents")
                  .add(fmt::format("{} online", farm.online))
                  .add(farm.away > 0 ? fmt::format("  {} offline", farm.away) : "", Tone::bad),
              trend("Log lag", model.log_lag, size_text, room)),
          row(label("Builds").add(fmt::format("{} running  {} queued", farm.running, farm.queued)),
              trend("Log sync", model.sync_ms, describe_latency, room)),
          row(label("Master")
                  .add(fmt::format("up {}  ", describe_duration(model.uptime())))
                  .add(farm.version, Tone::faint),
              trend("Commit", model.commit_ms, describe_latency, room))};
}

Line draw_trouble(const Model& model) {
  for (const std::string* trouble :
       {&model.farm_trouble, &model.summary.store_trouble, &model.actors_trouble}) {
    if (!trouble->empty()) {
      return Line(" " + *trouble, Tone::bad);
    }
  }
  return Line(
      model.summary.is_paused ? " The queue is paused; `drover queue resume` starts it." : "",
      Tone::warning);
}

}  // namespace drover::top
