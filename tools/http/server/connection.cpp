// The requests and responses of one connection. A failed read or write throws, which ends it.

#include <fmt/chrono.h>
#include <strings.h>

#include "actors/platform/diagnostics.hpp"
#include "config/units.hpp"
#include "tools/http/server/peer.hpp"
// Beast's header has the fixes that these need.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>

namespace drover::http {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t upload_block = 256 * kibibyte;
/// Beast throws past its caller at a trailer of 64 KiB, so none may fit.
constexpr std::size_t input_limit = 60 * kibibyte;
constexpr Duration stream_pause = 2ms;
constexpr Duration sign_in_pause = 1s;
/// A client may close its own side and still read, so only after such a wait has it given up.
constexpr Duration patience_of_clients = 1s;

Error body_too_large(const Route& route) {
  return {Error::Kind::too_large, fmt::format("the body of {} {} may take {} at most", route.method,
                                              route.pattern, describe_size(route.body_limit))};
}

Error no_room() {
  return {Error::Kind::unavailable,
          "the master holds as much for other clients as it may; try again"};
}

/// Throws Error for what the client got wrong, and anything else if it has gone.
void check_read(const Code& code) {
  if (code == beast::http::error::header_limit || code == beast::http::error::buffer_overflow) {
    throw Error(Error::Kind::too_large,
                fmt::format("the URL and the headers may take {} bytes at most", head_limit));
  }
  if (is_malformed(code)) {
    throw Error(Error::Kind::invalid, "this is not well-formed HTTP: " + code.message());
  }
  if (code && code != beast::http::error::need_buffer) {
    throw boost::system::system_error(code);
  }
}

/// A client that takes the master for a proxy sends the whole URL.
std::string without_origin(const std::string& target) {
  const std::size_t scheme_end = target.find("://");
  if (target.starts_with('/') || scheme_end == std::string::npos) {
    return target;
  }
  const std::string rest =
      target.substr(std::min(target.find_first_of("/?", scheme_end + 3), target.size()));
  return rest.starts_with('/') ? rest : "/" + rest;
}

std::string head_of(int status, const Headers& headers) {
  beast::http::response_header<> head;
  head.result(static_cast<unsigned>(status));
  return text_of(std::move(head), headers);
}

/// What tasks on the pools may touch. The connection leaves it alone while one is out.
struct Exchange {
  Request request;
  const Route* route = nullptr;
  std::unique_ptr<Upload> upload;
  Response response;

  /// Gives the route the body so far.
  void feed(const Router& router, bool is_last) {
    if (!route->begin_upload) {
      response = router.serve(*route, request, [&] { return route->handle(request); });
      return;
    }
    if (!upload) {
      upload = route->begin_upload(request);
    }
    upload->append(std::exchange(request.body, {}));
    if (is_last) {
      response =
          router.serve(*route, request, [&] { return std::exchange(upload, nullptr)->finish(); });
    }
  }
};

class Conversation final : public Peer {
 public:
  using Peer::Peer;

  bool is_idle() const override { return is_idle_; }

  Async<> run() {
    try {
      co_await converse();
    } catch (const boost::system::system_error&) {  // NOLINT(bugprone-empty-catch): it has gone.
    } catch (const std::exception& error) {
      report_warning("dropped an HTTP connection: {}", error.what());
    }
    close();
    drop_exchange();
  }

 private:
  Async<> converse() {
    set_deadline(server().limits.read_time);
    bool is_understood = true;
    if (server().tls) {
      is_understood = co_await start_tls();
    }
    do {
      parser_.emplace();
      exchange_ = std::make_shared<Exchange>();
      try {
        if (!is_understood) {  // Say so in plain HTTP, which is all that this client reads.
          throw Error(Error::Kind::invalid,
                      "this master speaks TLS; use https:// in its URL, not http://");
        }
        co_await answer();
      } catch (const Error& error) {
        exchange_->response = error_response(error);
      }
      is_idle_ = false;
      co_await respond();
      hold(0);
      drop_exchange();
    } while (keeps_alive());
    co_await linger();
  }

  bool is_http_1_0() const { return parser_->get().version() < 11; }
  bool keeps_alive() const { return parser_->is_done() && parser_->keep_alive() && !is_http_1_0(); }

  Async<> answer() {
    co_await read_head();
    const auto admit = [&router = server().router,
                        length = parser_->content_length()](Exchange& exchange) {
      exchange.route = &router.admit(exchange.request);
      if (length && *length > exchange.route->body_limit) {
        throw body_too_large(*exchange.route);
      }
    };
    const Result<Done> admitted = co_await offload(Threads::read, admit);
    if (!admitted && is_past_sign_in_limit(admitted.error())) {
      co_await pause(sign_in_pause);
      exchange_->response = too_many_sign_ins(admitted.error());
      co_return;
    }
    admitted.value();
    if (beast::iequals(parser_->get()[beast::http::field::expect], "100-continue")) {
      co_await send(head_of(100, {}));
    }
    co_await feed_route();
  }

  Async<> read_head() {
    is_idle_ = true;
    input_.shrink_to_fit();
    set_deadline(server().limits.read_time);
    // Beast applies its limit to each read, so a head that trickles in would pass.
    for (std::size_t size = 0; !parser_->is_header_done();) {
      size += co_await read_some();
      check_read(size > head_limit ? beast::http::error::header_limit : Code());
    }
    is_idle_ = false;
    const auto& head = parser_->get();
    exchange_->request = {std::string(head.method_string()),
                          without_origin(std::string(head.target())), parser_->headers()};
  }

  Async<std::size_t> read_some() {
    Code code;
    Peer& stream = *this;
    const std::size_t size = co_await beast::http::async_read_some(
        stream, input_, *parser_, asio::redirect_error(asio::use_awaitable, code));
    check_read(code);
    co_return size;
  }

  bool is_past_sign_in_limit(const Error& refusal) {
    return refusal.kind() == Error::Kind::unauthorised &&
           exchange_->request.headers.contains("Authorization") &&
           !server().failed_sign_ins.allows(address(), Clock::now());
  }

  static Response too_many_sign_ins(const Error& refusal) {
    Response response = error_response(
        {refusal.kind(),
         fmt::format("more than {} sign-ins from this address have failed within a minute; {}",
                     FailedSignIns::limit, refusal.what())});
    response.status = 429;
    response.headers["Retry-After"] = std::to_string(FailedSignIns::window.count());
    return response;
  }

  /// Gives the route the whole body, or an upload's one block at a time.
  Async<> feed_route() {
    const Route& route = *exchange_->route;
    std::string& body = exchange_->request.body;
    std::uint64_t size = 0;
    do {
      set_deadline(server().limits.read_time);
      while (!parser_->is_done() && (!route.begin_upload || body.size() < upload_block)) {
        input_.reserve(
            std::min<std::uint64_t>(parser_->content_length().value_or(input_limit), input_limit));
        parser_->expect_block();
        co_await read_some();
        body += parser_->block();
        size += parser_->block().size();
        if (size > route.body_limit) {
          throw body_too_large(route);
        }
        if (!route.begin_upload && !hold(size)) {
          throw no_room();
        }
      }
      const auto feed = [&router = server().router, is_last = parser_->is_done()](
                            Exchange& exchange) { exchange.feed(router, is_last); };
      const Result<Done> fed = co_await offload(route.threads, feed);
      fed.value();
    } while (!parser_->is_done());
  }

  /// A question whose asker has given up while it waited for a thread is not worked on.
  Async<Result<Done>> offload(Threads threads, std::function<void(Exchange&)> work) {
    return await_from<Done>(
        threads, [work = std::move(work), exchange = exchange_.get(), has_hung_up = hang_up_check(),
                  asked = Clock::now()](const auto& deliver) {
          if (exchange->request.method == "GET" && Clock::now() - asked > patience_of_clients &&
              has_hung_up()) {
            throw Error(Error::Kind::unavailable, "the master was too busy to answer; try again");
          }
          work(*exchange);
          deliver(Done{});
        });
  }

  Async<> respond() {
    Response& response = exchange_->response;
    const std::string& method = exchange_->request.method;
    std::string().swap(exchange_->request.body);
    // A change has been made by now, so its answer is never withheld.
    if (!hold(response.body.size()) && method == "GET") {
      response = error_response(no_room());
    }
    const bool is_chunked =
        response.stream && !is_http_1_0() && !response.headers.contains("Content-Length");
    std::string bytes = head_for(response, is_chunked);
    if (method != "HEAD") {
      bytes += std::exchange(response.body, {});
    }
    if (response.stream && is_http_1_0()) {
      reset_on_close(true);
    }
    co_await send(std::move(bytes));
    if (response.stream && method != "HEAD") {
      co_await send_stream(is_chunked);
    }
  }

  std::string head_for(Response& response, bool is_chunked) const {
    Headers& headers = response.headers;
    if (!keeps_alive()) {
      headers["Connection"] = "close";
    }
    if (is_chunked) {
      headers["Transfer-Encoding"] = "chunked";
    } else if (!response.stream && response.status != 204) {
      headers["Content-Length"] = std::to_string(response.body.size());
    }
    headers["Date"] = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr)));
    headers.emplace("Cache-Control", "no-store");
    headers["X-Content-Type-Options"] = "nosniff";  // A log must never be taken for a page.
    const auto head = result_of([&] { return head_of(response.status, headers); });
    return head ? head.value() : head_for(response = error_response(head.error()), false);
  }

  Async<> send_stream(bool is_chunked) {
    const auto ask = [stream = exchange_->response.stream.get()](Stream::Deliver deliver) {
      stream->next(std::move(deliver));
    };
    for (Clock::time_point last_empty; true;) {
      Result<Piece> next = co_await await_from<Piece>(Threads::stream, ask);
      // With nothing to write, no failed write would tell that the client has gone.
      if (!next || (next.value().bytes.empty() && !next.value().is_last && hang_up_check()())) {
        throw boost::system::system_error(asio::error::connection_aborted);
      }
      Piece& piece = next.value();
      if (!piece.bytes.empty() || piece.is_last) {
        last_empty = {};
        std::string bytes = is_chunked ? chunk_of(piece) : std::move(piece.bytes);
        std::string().swap(piece.bytes);
        co_await send(std::move(bytes));
      } else if (Clock::now() - std::exchange(last_empty, Clock::now()) < stream_pause) {
        co_await pause(stream_pause);  // A stream that keeps answering so must not make it spin.
      }
      if (piece.is_last) {
        co_return;
      }
    }
  }

  static std::string chunk_of(const Piece& piece) {
    using beast::buffers_to_string;
    return (piece.bytes.empty()
                ? ""
                : buffers_to_string(beast::http::make_chunk(asio::buffer(piece.bytes)))) +
           (piece.is_last ? buffers_to_string(beast::http::make_chunk_last()) : "");
  }

  /// The end of an upload or a stream may touch the disk.
  void drop_exchange() {
    if (exchange_ && (exchange_->upload || exchange_->response.stream)) {
      pool(Threads::slow_read).post([exchange = std::move(exchange_)] {});
    }
    exchange_.reset();
  }

  beast::flat_buffer input_{input_limit};
  std::optional<Parser<true>> parser_;
  std::shared_ptr<Exchange> exchange_;
  bool is_idle_ = true;
};

Async<> run(std::shared_ptr<Conversation> conversation) { co_await conversation->run(); }

}  // namespace

void serve_connection(ServerState& server, Fd socket) {
  asio::co_spawn(server.context, run(std::make_shared<Conversation>(server, std::move(socket))),
                 asio::detached);
}

}  // namespace drover::http
