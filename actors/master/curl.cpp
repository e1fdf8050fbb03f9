#include "actors/master/curl.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdlib>

#include "actors/master/loaded_library.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

constexpr long connect_seconds = 10;
/// Long, since a proxy for another repository may be silent until it has the whole file.
constexpr long silence_seconds = 60;
constexpr long redirect_limit = 10;
constexpr long call_seconds = 30;
constexpr std::size_t reply_bytes = 16 * mebibyte;
constexpr std::size_t complaint_bytes = 200;

struct Functions : LoadedLibrary {
  Functions() : LoadedLibrary("libcurl.so.4", "libcurl4") {}

  DROVER_LOAD(curl_, easy_init);
  DROVER_LOAD(curl_, easy_cleanup);
  DROVER_LOAD(curl_, easy_reset);
  DROVER_LOAD(curl_, easy_setopt);
  DROVER_LOAD(curl_, easy_perform);
  DROVER_LOAD(curl_, easy_getinfo);
  DROVER_LOAD(curl_, easy_strerror);
  DROVER_LOAD(curl_, slist_append);
  DROVER_LOAD(curl_, slist_free_all);
  DROVER_LOAD(curl_, global_init);

  CURLcode started = global_init(CURL_GLOBAL_DEFAULT);
};

const Functions& curl() {
  static const Functions functions;
  return functions;
}

/// One use of a handle, with what all uses share.
struct Transfer {
  Transfer(CURL* own, const std::string& url, const std::string& credentials,
           const std::atomic<bool>& abandoned);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  ~Transfer() {
    curl().easy_reset(handle);  // It must not point here when it closes a connection.
    curl().slist_free_all(lines);
  }

  template <class Value>
  void set(CURLoption option, Value value) const {
    if (const CURLcode code = curl().easy_setopt(handle, option, value); code != CURLE_OK) {
      throw Error(Error::Kind::unavailable,
                  std::string("libcurl 7.85 or later is needed: ") + curl().easy_strerror(code));
    }
  }

  /// For one option of a transfer.
  void set_lines(CURLoption option, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      lines = curl().slist_append(lines, text.c_str());
    }
    set(option, lines);
  }

  template <class Value>
  Value info(CURLINFO which) const {
    Value value{};
    curl().easy_getinfo(handle, which, &value);
    return value;
  }

  long status() const {
    const auto status = info<long>(CURLINFO_RESPONSE_CODE);
    return status == 0 ? 200 : status;
  }

  Error failure(CURLcode code) const {
    return {Error::Kind::unavailable,
            fault.front() == '\0' ? curl().easy_strerror(code) : fault.data()};
  }

  CURL* handle;
  const std::atomic<bool>& is_abandoned;
  std::function<bool(std::string_view)> sink;                          ///< False ends the transfer.
  std::function<std::optional<std::string>(std::size_t room)> source;  ///< Nothing ends it too.
  std::map<std::string, std::string> headers;
  std::array<char, CURL_ERROR_SIZE> fault{};
  curl_slist* lines = nullptr;
};

std::size_t take_body(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
  return !transfer->sink || transfer->sink({bytes, count}) ? count : 0;
}

std::size_t give_body(char* bytes, std::size_t, std::size_t room, Transfer* transfer) {
  const auto piece = transfer->source(room);
  return piece ? piece->copy(bytes, room) : CURL_READFUNC_ABORT;
}

std::size_t take_header(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
  constexpr std::size_t header_limit = 200;
  const std::string line(bytes, count);
  auto& headers = transfer->headers;
  if (line.starts_with("HTTP/")) {
    headers.clear();  // They were a redirect's.
  } else if (const std::size_t colon = line.find(':');
             colon != std::string::npos && headers.size() < header_limit) {
    headers[boost::to_lower_copy(line.substr(0, colon))] = boost::trim_copy(line.substr(colon + 1));
  }
  return count;
}

int check_abandoned(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return transfer->is_abandoned ? 1 : 0;
}

/// libcurl reads the proxy variables itself, but leaves these to its callers.
void set_trust(const Transfer& transfer) {
  for (const auto& [option, variable] : {std::pair{CURLOPT_CAINFO, "SSL_CERT_FILE"},
                                         {CURLOPT_CAINFO, "CURL_CA_BUNDLE"},
                                         {CURLOPT_CAPATH, "SSL_CERT_DIR"}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') {
      transfer.set(option, value);
    }
  }
}

void set_credentials(const Transfer& transfer, const std::string& credentials) {
  if (credentials.find(':') != std::string::npos) {
    transfer.set(CURLOPT_USERPWD, credentials.c_str());
  } else if (!credentials.empty()) {
    transfer.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    transfer.set(CURLOPT_XOAUTH2_BEARER, credentials.c_str());
  }
}

Transfer::Transfer(CURL* own, const std::string& url, const std::string& credentials,
                   const std::atomic<bool>& abandoned)
    : handle(own), is_abandoned(abandoned) {
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_USERAGENT, ("drover/" + std::string(program_version())).c_str());
  set(CURLOPT_REDIR_PROTOCOLS_STR, url.starts_with("https") ? "https" : "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, redirect_limit);
  set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, silence_seconds);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, fault.data());
  set(CURLOPT_WRITEFUNCTION, take_body);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_READFUNCTION, give_body);
  set(CURLOPT_READDATA, this);
  set(CURLOPT_HEADERFUNCTION, take_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_XFERINFOFUNCTION, check_abandoned);
  set(CURLOPT_XFERINFODATA, this);
  set(CURLOPT_NOPROGRESS, 0L);
  set_trust(*this);
  set_credentials(*this, credentials);
}

/// When a limit on calls is used up, GitHub and GitLab say at what time it begins anew.
Duration wait_asked_in(Transfer& transfer) {
  Duration wait = std::chrono::seconds(
      std::clamp<curl_off_t>(transfer.info<curl_off_t>(CURLINFO_RETRY_AFTER), 0, INT32_MAX));
  for (const std::string limit : {"x-ratelimit-", "ratelimit-"}) {
    const std::string& text = transfer.headers[limit + "reset"];
    std::uint32_t reset = 0;
    std::from_chars(text.data(), text.data() + text.size(), reset);
    if (transfer.headers[limit + "remaining"] == "0") {
      wait = std::max(wait, Timestamp(std::chrono::seconds(reset)) - wall_clock());
    }
  }
  return wait;
}

}  // namespace

std::string Curl::Reply::complaint() const {
  const std::string words = boost::trim_copy(body);
  return fmt::format("the server answers {}{}{}", status,
                     words.empty() || words.starts_with('<') ? "" : ": ",
                     words.starts_with('<') ? "" : wording::excerpt(words, complaint_bytes));
}

Curl::Curl() : handle_(curl().easy_init()) {
  if (handle_ == nullptr) {
    throw Error(Error::Kind::unavailable, "libcurl cannot start");
  }
}

Curl::~Curl() { curl().easy_cleanup(handle_); }

Curl::Answer Curl::get(const Request& request) {
  Transfer transfer(handle_, request.url, request.credentials, request.is_abandoned);
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https,file");
  Result<Done> sunk;
  transfer.sink = [&](std::string_view bytes) {
    constexpr curl_off_t longest_excuse = 1'000'000;
    if (transfer.status() != 200) {
      return transfer.info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T) < longest_excuse;
    }
    sunk = result_of([&] { request.sink(bytes); });
    return static_cast<bool>(sunk);
  };
  const CURLcode code = curl().easy_perform(handle_);
  sunk.value();
  if (code != CURLE_OK && code != CURLE_FILE_COULDNT_READ_FILE && code != CURLE_WRITE_ERROR) {
    throw transfer.failure(code);
  }
  return {code == CURLE_FILE_COULDNT_READ_FILE ? 404 : transfer.status(), transfer.headers,
          wait_asked_in(transfer)};
}

Curl::Reply Curl::call(const Call& call, const StopSignal& stop) {
  Transfer transfer(handle_, call.url, call.credentials, stop.is_raised());
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https");
  transfer.set(CURLOPT_TIMEOUT, call_seconds);
  if (call.body) {
    transfer.set(CURLOPT_POSTFIELDS, call.body->c_str());
    transfer.set(CURLOPT_POSTREDIR, long{CURL_REDIR_POST_301 | CURL_REDIR_POST_302});
    transfer.set_lines(CURLOPT_HTTPHEADER, {"Content-Type: " + call.type, "Expect:"});
  }
  std::string body;
  transfer.sink = [&](std::string_view bytes) { return body.append(bytes).size() <= reply_bytes; };
  if (const CURLcode code = curl().easy_perform(handle_);
      code != CURLE_OK && code != CURLE_WRITE_ERROR) {
    throw transfer.failure(code);
  }
  const bool is_cut = body.size() > reply_bytes;
  return {{transfer.status(), transfer.headers, wait_asked_in(transfer)}, std::move(body), is_cut};
}

Curl::Reply Curl::send(const Signed& call, const StopSignal& stop) {
  Transfer transfer(handle_, call.url, "", stop.is_raised());
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https");
  transfer.set(CURLOPT_FOLLOWLOCATION, 0L);
  transfer.set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
  transfer.set(CURLOPT_AWS_SIGV4, ("aws:amz:" + call.region + ":s3").c_str());
  transfer.set(CURLOPT_USERNAME, call.key_id.c_str());
  transfer.set(CURLOPT_PASSWORD, call.secret.c_str());
  transfer.set(CURLOPT_CONNECTTIMEOUT, std::min<long>(connect_seconds, call.patience.count()));
  transfer.set(CURLOPT_LOW_SPEED_TIME, long{call.patience.count()});
  transfer.set_lines(CURLOPT_HTTPHEADER, call.headers);
  if (!call.authorities.empty()) {
    transfer.set(CURLOPT_CAINFO, call.authorities.c_str());
  }
  if (call.source) {
    transfer.set(CURLOPT_UPLOAD, 1L);
    transfer.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(call.size));
    // To wait for "100 Continue" would cost a round trip, and to drop the header spoils the
    // signature.
    transfer.set(CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
  }
  Result<Done> own_part;
  std::uint64_t sent = 0;
  transfer.source = [&](std::size_t room) {
    std::string piece;
    own_part = result_of([&] { piece = call.source(sent, room); });
    sent += piece.size();
    return own_part ? std::optional(piece) : std::nullopt;
  };
  std::string excuse;
  transfer.sink = [&](std::string_view bytes) {
    if (transfer.status() / 100 != 2) {
      return excuse.append(bytes).size() <= reply_bytes;
    }
    own_part = call.sink ? result_of([&] { call.sink(bytes); }) : Done{};
    return static_cast<bool>(own_part);
  };
  const CURLcode code = curl().easy_perform(handle_);
  own_part.value();
  if (code != CURLE_OK) {
    throw transfer.failure(code);
  }
  return {{transfer.status(), transfer.headers}, std::move(excuse)};
}

Curl::Receipt Curl::send(const Mail& mail, const StopSignal& stop) {
  Transfer transfer(handle_, mail.server, mail.credentials, stop.is_raised());
  transfer.set(CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  transfer.set(CURLOPT_TIMEOUT, call_seconds);
  transfer.set(CURLOPT_USE_SSL, long{mail.credentials.empty() ? CURLUSESSL_NONE : CURLUSESSL_ALL});
  transfer.set(CURLOPT_MAIL_FROM, mail.from.c_str());
  transfer.set_lines(CURLOPT_MAIL_RCPT, mail.recipients);
  transfer.set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
  transfer.set(CURLOPT_UPLOAD, 1L);
  std::string_view unsent = mail.text;
  transfer.source = [&](std::size_t room) {
    const std::string piece(unsent.substr(0, room));
    unsent.remove_prefix(piece.size());
    return std::optional(piece);
  };
  const CURLcode code = curl().easy_perform(handle_);
  if (code == CURLE_OK) {
    return {};
  }
  const std::string trouble = transfer.failure(code).what();
  // 530 asks for a login.
  return {trouble, transfer.status() != 530 && (trouble.starts_with("RCPT") || unsent.empty()),
          transfer.status() >= 500};
}

}  // namespace drover
