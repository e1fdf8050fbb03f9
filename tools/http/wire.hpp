// HTTP/1.1 as bytes, for the server and the client alike. Boost.Beast stays behind this header,
// because it is slow to compile.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tools/http/message.hpp"

namespace drover::http {

constexpr std::size_t head_limit = 32 * kibibyte;

struct Head {
  std::string method;  ///< Of a request, as is the target.
  std::string target;
  int status = 0;  ///< Of a response.
  Headers headers;
  std::optional<std::uint64_t> length;
  bool is_http_1_0 = false;
  bool keep_alive = false;
};

/// Parses the messages of one connection as their bytes arrive. Throws Error if one is malformed.
class MessageReader {
 public:
  enum class Of { requests, responses };
  explicit MessageReader(Of kind);
  ~MessageReader();

  void feed(std::string_view bytes);
  /// Null until all of it has arrived.
  const Head* head();
  /// What has arrived of the body since the last call.
  std::string take_body();
  /// Whether take_body() has given all there is.
  bool is_done() const;
  /// Tells it that the peer has closed. Returns whether that is a proper end for this message.
  bool end_of_input();
  /// Turns to the next message, whose first bytes may have been fed already.
  void next();

  class Parser;

 private:
  bool parse_some();

  const Of kind_;
  std::unique_ptr<Parser> parser_;
  std::string unparsed_;
  std::size_t parsed_ = 0;
};

/// Both throw Error if a header holds a line break.
std::string request_head(const std::string& method, const std::string& target,
                         const Headers& headers);
std::string response_head(int status, const Headers& headers);

/// A piece in the chunked coding, with the closing chunk if it is the last.
std::string chunk_of(const Piece& piece);

}  // namespace drover::http
