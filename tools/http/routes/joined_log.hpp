// A build's log as a response body: its attempts' logs in the order in which they started, each
// whole. It goes on to the next only when one is final, so it only ever grows at its end.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/routes/log_stream.hpp"

namespace drover::http {

class JoinedLog final : public Stream, public std::enable_shared_from_this<JoinedLog> {
 public:
  struct Options {
    ByteOffset from{};
    bool follow = false;
    bool timestamps = false;
    const AttemptRecord* only = nullptr;  ///< One attempt's log, in place of all.
    std::optional<std::uint64_t> count;   ///< It ends after so many of the log's bytes.
  };

  /// Blocks briefly, so that a log which can't be read is refused before the response begins.
  JoinedLog(const Farm& farm, const BuildRecord& build, const Options& options);

  void next(Deliver deliver) override;

 private:
  void open(const AttemptRecord& attempt);

  const Farm& farm_;
  const BuildKey build_;
  const bool follow_;
  const bool timestamps_;
  std::optional<std::uint32_t> last_position_;  ///< Unset while more may come.
  std::uint32_t position_ = 1;
  std::uint64_t to_skip_;  ///< From the start of the part at that position.
  std::uint64_t left_;
  std::shared_ptr<LogStream> part_;
  bool is_in_line_ = false;
  bool continues_line_ = false;  ///< The part before was a lost attempt's, and ended within a line.
};

/// Where the last lines begin, of what the record shows. Blocks.
ByteOffset start_of_last_lines(const Farm& farm, const BuildRecord& build,
                               const AttemptRecord* only, std::uint64_t lines);

}  // namespace drover::http
