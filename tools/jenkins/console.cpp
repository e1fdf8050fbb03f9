#include "tools/jenkins/console.hpp"

#include <algorithm>
#include <bit>

#include "tools/http/routes/joined_log.hpp"

namespace drover::jenkins {
namespace {

using http::Piece;

constexpr const char* text_type = "text/plain;charset=utf-8";
constexpr std::uint64_t longest_character = 4;

/// How many of the last bytes begin a UTF-8 character without completing it.
std::size_t unfinished_character(std::string_view bytes) {
  for (std::size_t count = 1; count <= bytes.size(); ++count) {
    // The leading ones give the length of a character, or else mark a byte inside one.
    const auto ones = static_cast<std::size_t>(
        std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - count])));
    if (ones != 1) {
      return count < ones && ones <= longest_character ? count : 0;
    }
  }
  return 0;
}

std::shared_ptr<http::Stream> open_log(const Farm& farm, const BuildRecord& build, ByteOffset from,
                                       std::optional<std::uint64_t> count = {}) {
  return std::make_shared<http::JoinedLog>(farm, build,
                                           http::JoinedLog::Options{.from = from, .count = count});
}

ByteOffset end_of_text(const Farm& farm, const BuildRecord& build) {
  const std::uint64_t size =
      std::max(to_number(build.log().readable),
               build.has_stages || build.is_from_fork()
                   ? 0
                   : opening_line({build.name.job, build.name.number}).size());
  if (build.state == BuildState::finished || size == 0) {
    return ByteOffset{size};
  }
  const std::uint64_t tail_size = std::min(size, longest_character - 1);
  std::size_t held_back = 0;
  open_log(farm, build, ByteOffset{size - tail_size}, tail_size)->next([&](Result<Piece> tail) {
    held_back = unfinished_character(tail.value().bytes);
  });
  return ByteOffset{size - held_back};
}

}  // namespace

http::Response console_text(const Farm& farm, const BuildRecord& build) {
  return {.headers = {{"Content-Type", text_type}}, .stream = open_log(farm, build, ByteOffset{})};
}

http::Response progressive_text(const Farm& farm, const BuildRecord& build, ByteOffset start) {
  const ByteOffset end = end_of_text(farm, build);
  http::Response response{.headers = {{"Content-Type", text_type}}};
  if (start < end) {
    response.stream = open_log(farm, build, start, end - start);  // The log may have grown since.
  }
  const bool may_grow = build.state != BuildState::finished;
  if (may_grow) {
    response.headers["X-More-Data"] = "true";
  }
  // After a restart a log may be shorter for a while, and a client must not be sent back.
  response.headers["X-Text-Size"] =
      std::to_string(to_number(may_grow ? std::max(start, end) : end));
  return response;
}

}  // namespace drover::jenkins
