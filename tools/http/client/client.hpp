// A blocking client of one master. It keeps its connection between requests, and over TLS sends
// nothing until the server has proved to hold the authority that the token pins, or else a
// certificate for its host name that the system trusts, as a proxy has. Among several masters it
// asks the one that runs the farm.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "config/address.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

struct Url {
  bool is_secure = false;
  Address address;
  std::string prefix;       ///< The path under which a proxy serves the master. Usually empty.
  std::vector<Url> others;  ///< Of the same farm's other masters.

  /// Throws Error unless the text is http[s]://HOST[:PORT][/PATH], or several such with commas.
  static Url parse(std::string_view text);
  /// Without the others.
  std::string text() const;
  std::string list() const;
  /// Whether a token may be sent there.
  bool is_private() const { return is_secure || address.is_loopback(); }
  /// Takes another master's URL, unless a token can't be sent there.
  void add_other(std::string_view text);
};

/// The master gave no answer, or only part of one.
struct NoAnswer : Error {
  explicit NoAnswer(const std::string& message) : Error(Kind::unavailable, message) {}
};

class Link;

class Client {
 public:
  using Sink = std::function<void(std::string_view bytes)>;
  using Progress = std::function<void(std::uint64_t sent)>;

  /// Connects only when it is used. Throws Error if the token would cross a network in the clear.
  Client(Url url, std::string token, Duration answer_time = std::chrono::minutes(2));
  ~Client();

  // Each call throws the master's refusal as Error, or NoAnswer, or Interrupted.
  Response send(const std::string& method, const std::string& target, const std::string& body = {},
                Headers headers = {});
  /// Hands the body over as it arrives, however long that takes, and no bytes after every quarter
  /// of a second of silence. Returns only if the body was complete. It begins at `offset`.
  void download(const std::string& target, const Sink& sink, std::uint64_t offset = 0);
  void upload(const std::string& target, const File& file, const Progress& progress);

  /// The one that was last asked.
  const Url& url() const { return url_; }
  /// For a master that has moved. Throws as the constructor does.
  void move_to(Url url);
  /// How many requests have been sent, even in part.
  std::uint64_t requests_sent() const { return requests_sent_; }

 private:
  void choose_master();
  std::unique_ptr<Link> take_link();
  Headers completed(Headers headers) const;
  Response receive(std::unique_ptr<Link> link, const Sink& sink, std::uint64_t offset = 0);

  std::string given_;
  Url url_;
  std::vector<Url> masters_;  ///< Empty if there is only one.
  std::chrono::steady_clock::time_point chosen_at_;
  std::string token_;
  Duration answer_time_;
  std::uint64_t requests_sent_ = 0;
  std::unique_ptr<Link> idle_link_;  ///< A request that throws takes its connection with it.
};

}  // namespace drover::http
