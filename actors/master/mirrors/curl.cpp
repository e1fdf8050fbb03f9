#include "actors/master/mirrors/curl.hpp"

#include <curl/curl.h>
#include <dlfcn.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>

#include "messages/result.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

constexpr long connect_seconds = 10;
/// Long, since a proxy for another repository may be silent until it has the whole file.
constexpr long silence_seconds = 60;
constexpr long redirect_limit = 10;

struct Functions {
  void* library = ::dlopen("libcurl.so.4", RTLD_NOW);

  template <class Function>
  Function* load(const char* name) const {
    void* found = library == nullptr ? nullptr : ::dlsym(library, name);
    if (found == nullptr) {
      throw Error(Error::Kind::unavailable, "the master lacks libcurl; install libcurl4 there");
    }
    return reinterpret_cast<Function*>(found);
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define DROVER_LOAD(name) decltype(curl_##name)* name = load<decltype(curl_##name)>("curl_" #name)
  DROVER_LOAD(easy_init);
  DROVER_LOAD(easy_cleanup);
  DROVER_LOAD(easy_reset);
  DROVER_LOAD(easy_setopt);
  DROVER_LOAD(easy_perform);
  DROVER_LOAD(easy_getinfo);
  DROVER_LOAD(easy_strerror);
  DROVER_LOAD(global_init);
#undef DROVER_LOAD

  CURLcode started = global_init(CURL_GLOBAL_DEFAULT);
};

const Functions& curl() {
  static const Functions functions;
  return functions;
}

struct Transfer {
  CURL* handle;
  const Curl::Request& request;
  Curl::Answer answer;
  Result<Done> sunk;

  template <class Value>
  void set(CURLoption option, Value value) const {
    if (const CURLcode code = curl().easy_setopt(handle, option, value); code != CURLE_OK) {
      throw Error(Error::Kind::unavailable,
                  std::string("libcurl 7.85 or later is needed: ") + curl().easy_strerror(code));
    }
  }

  long status() const {
    long status = 0;
    curl().easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status == 0 ? 200 : status;
  }
};

std::size_t take_body(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
  if (transfer->status() != 200) {
    constexpr curl_off_t longest_excuse = 1'000'000;
    curl_off_t so_far = 0;
    curl().easy_getinfo(transfer->handle, CURLINFO_SIZE_DOWNLOAD_T, &so_far);
    return so_far < longest_excuse ? count : 0;
  }
  transfer->sunk = result_of([&] { transfer->request.sink({bytes, count}); });
  return transfer->sunk ? count : 0;
}

std::size_t take_header(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
  constexpr std::size_t header_limit = 200;
  const std::string line(bytes, count);
  auto& headers = transfer->answer.headers;
  if (line.starts_with("HTTP/")) {
    headers.clear();  // They were a redirect's.
  } else if (const std::size_t colon = line.find(':');
             colon != std::string::npos && headers.size() < header_limit) {
    headers[boost::to_lower_copy(line.substr(0, colon))] = boost::trim_copy(line.substr(colon + 1));
  }
  return count;
}

int check_abandoned(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return transfer->request.is_abandoned ? 1 : 0;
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

}  // namespace

Curl::Curl() : handle_(curl().easy_init()) {
  if (handle_ == nullptr) {
    throw Error(Error::Kind::unavailable, "libcurl cannot start");
  }
}

Curl::~Curl() { curl().easy_cleanup(handle_); }

Curl::Answer Curl::get(const Request& request) {
  Transfer transfer{handle_, request};
  std::array<char, CURL_ERROR_SIZE> fault{};
  curl().easy_reset(handle_);
  transfer.set(CURLOPT_URL, request.url.c_str());
  transfer.set(CURLOPT_USERAGENT, ("drover/" + std::string(program_version())).c_str());
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https,file");
  transfer.set(CURLOPT_REDIR_PROTOCOLS_STR,
               request.url.starts_with("https") ? "https" : "http,https");
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, redirect_limit);
  transfer.set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  transfer.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  transfer.set(CURLOPT_LOW_SPEED_TIME, silence_seconds);
  transfer.set(CURLOPT_NOSIGNAL, 1L);
  transfer.set(CURLOPT_ERRORBUFFER, fault.data());
  transfer.set(CURLOPT_WRITEFUNCTION, take_body);
  transfer.set(CURLOPT_WRITEDATA, &transfer);
  transfer.set(CURLOPT_HEADERFUNCTION, take_header);
  transfer.set(CURLOPT_HEADERDATA, &transfer);
  transfer.set(CURLOPT_XFERINFOFUNCTION, check_abandoned);
  transfer.set(CURLOPT_XFERINFODATA, &transfer);
  transfer.set(CURLOPT_NOPROGRESS, 0L);
  set_trust(transfer);
  set_credentials(transfer, request.credentials);

  const CURLcode code = curl().easy_perform(handle_);
  transfer.answer.status = code == CURLE_FILE_COULDNT_READ_FILE ? 404 : transfer.status();
  curl().easy_reset(handle_);  // It must not point into this frame when it closes a connection.
  transfer.sunk.value();
  if (code != CURLE_OK && code != CURLE_FILE_COULDNT_READ_FILE && code != CURLE_WRITE_ERROR) {
    throw Error(Error::Kind::unavailable,
                fault.front() == '\0' ? curl().easy_strerror(code) : fault.data());
  }
  return transfer.answer;
}

}  // namespace drover
