#include "actors/platform/diagnostics.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>
#include <atomic>
#include <nlohmann/json.hpp>

namespace drover {
namespace {

constexpr std::size_t queued_lines = 512;

std::atomic<Level> threshold = Level::info;
std::atomic<bool> as_json = false;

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

void report_as_json() {
  logger().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
                       spdlog::pattern_time_type::utc);
  as_json = true;
}

void report(Level level, const std::string& text) {
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  if (level >= threshold) {
    const nlohmann::json line = printable(text);
    logger().log(levels.at(static_cast<std::size_t>(level)),
                 as_json ? line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)
                         : line.get<std::string>());
  }
}

}  // namespace drover
