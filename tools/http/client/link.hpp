// One connection to a master. Every call waits, and throws Interrupted at a signal.
//
// It is Beast and not libcurl, as agents enrol through it: libcurl would add 9 MB of libraries to
// what a bare host is sent, and loading them adds 4 ms to every command.
#pragma once

#include "tools/http/client/client.hpp"

namespace drover::http {

/// Throws an Error with the bare reason.
Fd connect_to(const Address& address, Duration patience);

class Link {
 public:
  Link(const Url& url, const std::string& token, Duration answer_time);
  ~Link();

  /// False once the server has closed it, as it does with idle connections, or has said it will.
  bool is_usable() const;

  /// Both give false if the server has stopped listening. Its answer may say why.
  bool write_head(const std::string& method, const std::string& target, const Headers& headers,
                  const std::string& body = {});
  bool write(std::string_view bytes);

  /// The response without its body.
  Response read_head();
  /// A stream may be silent for any time, and `sink` then gets no bytes every quarter of a second.
  void read_body(const Client::Sink& sink, bool is_stream);

 private:
  struct Parts;
  void verify(const std::string& token, const std::string& host);

  std::unique_ptr<Parts> parts_;
};

}  // namespace drover::http
