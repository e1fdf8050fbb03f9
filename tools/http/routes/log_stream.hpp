// An attempt's log as a response body. It reads the file by offset, one block when asked, and
// between blocks holds no bytes and no thread.
#pragma once

#include <functional>
#include <memory>

#include "actors/platform/file.hpp"
#include "actors/streams/writer/log_reader.hpp"
#include "messages/log.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

class LogStream final : public Stream, public std::enable_shared_from_this<LogStream> {
 public:
  /// Farm::await_log, for one attempt.
  using Await =
      std::function<void(ByteOffset offset, bool wait, std::function<void(Result<LogExtent>)>)>;

  struct Range {
    ByteOffset from{};
    ByteOffset known_size{};  ///< What the build's record has said. Less must not pass for all.
    bool follow = false;      ///< To the log's own end, and not only to what is readable now.
    std::uint64_t count = UINT64_MAX;  ///< It ends after so many bytes at the latest.
  };

  /// Blocks briefly, so that a log which can't be read is refused before the response begins.
  LogStream(Await await, std::string opening_line, const Range& range);

  /// Puts a time before the first byte and before each further line. Call it before next().
  void stamp_from(fs::path index);
  /// Where the last lines begin, of what was readable at the start. Blocks.
  ByteOffset start_of_last(std::uint64_t lines) const;

  /// Set once the log will not grow.
  std::optional<ByteOffset> final_size() const {
    return extent_.is_final ? std::optional(end_) : std::nullopt;
  }

  /// What remains of the count.
  std::uint64_t left() const { return left_; }

  void next(Deliver deliver) override;

 private:
  LogExtent current_extent() const;
  void adopt(LogExtent extent);
  void require(ByteOffset size) const;
  std::string read_block();
  std::string read_file(std::size_t count);

  const Await await_;
  const std::string opening_line_;
  const bool follow_;
  ByteOffset offset_;
  std::uint64_t left_;
  LogExtent extent_;
  ByteOffset end_{};  ///< Of what can be sent without asking again.
  std::string first_block_;
  std::optional<Timestamper> timestamper_;
};

}  // namespace drover::http
