#include "tools/http/routes/ranges.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace drover::http {
namespace {

struct Range {
  std::uint64_t from = 0;
  std::uint64_t end = 0;
};

/// Nothing for a header that is malformed or has several ranges, which RFC 9110 lets a server
/// ignore.
std::optional<Range> parse_range(std::string_view text, std::uint64_t size) {
  constexpr std::string_view unit = "bytes=";
  const std::size_t dash = text.find('-');
  if (!text.starts_with(unit) || dash == text.npos) {
    return std::nullopt;
  }
  const std::string_view before = text.substr(unit.size(), dash - unit.size());
  const std::string_view after = text.substr(dash + 1);
  const auto first = result_of([&] { return parse_number("a range", before); });
  const auto last = result_of([&] { return parse_number("a range", after); });
  if (before.empty() && last) {
    return Range{size - std::min(size, last.value()), size};
  }
  if (first && (after.empty() || (last && last.value() >= first.value()))) {
    return Range{first.value(), last && last.value() < size ? last.value() + 1 : size};
  }
  return std::nullopt;
}

class FirstBytes final : public Stream, public std::enable_shared_from_this<FirstBytes> {
 public:
  FirstBytes(std::shared_ptr<Stream> stream, std::uint64_t count)
      : stream_(std::move(stream)), left_(count) {}

  void next(Deliver deliver) override {
    stream_->next([self = shared_from_this(), deliver](Result<Piece> piece) {
      deliver(result_of([&] { return self->cut(std::move(piece.value())); }));
    });
  }

 private:
  Piece cut(Piece piece) {
    piece.bytes.resize(std::min(piece.bytes.size(), left_));
    left_ -= piece.bytes.size();
    if (piece.is_last && left_ > 0) {
      throw Error(Error::Kind::unavailable, "the file is shorter than it was");
    }
    return {std::move(piece.bytes), left_ == 0};
  }

  std::shared_ptr<Stream> stream_;
  std::uint64_t left_;
};

}  // namespace

Response ranged_response(const Request& request, Headers headers, std::uint64_t size,
                         const std::function<std::shared_ptr<Stream>(std::uint64_t from)>& open) {
  const bool is_current =
      lookup(request.headers, "If-Range").value_or(headers.at("ETag")) == headers.at("ETag");
  const auto asked =
      is_current ? parse_range(lookup(request.headers, "Range").value_or(""), size) : std::nullopt;
  if (asked && asked->from >= size) {
    Response refusal = error_response(
        {Error::Kind::invalid, fmt::format("the range begins past the end, at {} bytes", size)});
    refusal.status = 416;
    refusal.headers["Content-Range"] = fmt::format("bytes */{}", size);
    return refusal;
  }
  const auto [from, end] = asked.value_or(Range{0, size});
  if (asked) {
    headers["Content-Range"] = fmt::format("bytes {}-{}/{}", from, end - 1, size);
  }
  headers["Accept-Ranges"] = "bytes";
  headers["Content-Length"] = std::to_string(end - from);
  return {.status = asked ? 206 : 200,
          .headers = std::move(headers),
          .stream = std::make_shared<FirstBytes>(open(from), end - from)};
}

}  // namespace drover::http
