#include "actors/platform/diagnostics.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>
#include <atomic>

namespace drover {
namespace {

constexpr std::size_t queued_lines = 512;

std::atomic<Level> threshold = Level::info;

spdlog::logger& logger() {
  static const auto made = [] {
    spdlog::init_thread_pool(queued_lines, 1);
    auto logger = spdlog::create_async_nb<spdlog::sinks::stderr_color_sink_mt>("drover");
    logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
    logger->set_level(spdlog::level::debug);
    return logger;
  }();
  return *made;
}

}  // namespace

void report_from(Level level) { threshold = level; }

void report(Level level, const std::string& text) {
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  if (level >= threshold) {
    logger().log(levels.at(static_cast<std::size_t>(level)), printable(text));
  }
}

}  // namespace drover
