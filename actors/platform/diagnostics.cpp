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

std::string printable(std::string_view text) {
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  std::string safe;
  for (std::size_t index = 0; index < text.size(); ++index) {
    // U+0080 to U+009F are controls too.
    const bool is_c1 =
        byte(index) == 0xc2 && index + 1 < text.size() && (byte(index + 1) & 0xe0) == 0x80;
    index += is_c1 ? 1 : 0;
    safe += is_c1 || byte(index) < 0x20 || byte(index) == 0x7f ? '?' : text[index];
  }
  return safe;
}

}  // namespace drover
