#include "actors/master/storage/bucket.hpp"

#include <fmt/format.h>

#include <future>

#include "actors/platform/hash.hpp"
#include "actors/platform/meters.hpp"
#include "actors/platform/xml.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr int usual_tries = 4;
constexpr std::size_t upload_block_size = 256 * kibibyte;
constexpr std::size_t answer_limit = 8 * mebibyte;
constexpr std::size_t parallel_requests = 16;

/// The texts of a document's elements, by their names and in order.
class Texts final : xml::Handler {
 public:
  explicit Texts(std::string_view document) {
    xml::parse([&] { return std::exchange(document, {}); }, *this);
  }

  const std::vector<std::string>& all(const std::string& name) { return texts_[name]; }
  std::string first(const std::string& name) { return all(name).empty() ? "" : all(name).front(); }

 private:
  void open(std::string_view name, const xml::Attributes&) override {
    current_ = &texts_[std::string(name)].emplace_back();
  }
  void add_text(std::string_view piece) override {
    if (current_ != nullptr) {
      *current_ += piece;
    }
  }
  void close() override { current_ = nullptr; }

  std::map<std::string, std::vector<std::string>> texts_;
  std::string* current_ = nullptr;
};

std::string read(const ObjectContent& content, std::uint64_t offset, std::size_t count) {
  if (offset >= content.count) {
    return content.ending.substr(offset - content.count, count);
  }
  std::string bytes =
      content.file->read_at(content.from + offset, std::min(count, content.count - offset));
  if (bytes.empty()) {
    throw Error(Error::Kind::unavailable, content.file->path().string() + " has been cut short");
  }
  return bytes;
}

struct BucketRefusal {
  explicit BucketRefusal(const Curl::Reply& reply) : status(reply.status) {
    result_of([&] {
      Texts texts(reply.body);
      code = texts.first("Code");
      message = texts.first("Message");
    });
  }

  bool may_pass() const {
    return status >= 500 || status == 408 || status == 429 || code == "RequestTimeout" ||
           code == "OperationAborted";
  }
  std::string text() const {
    return wording::excerpt(
        fmt::format("it answers {}{}", status, code.empty() ? "" : " " + code + ": " + message),
        300);
  }

  long status;
  std::string code;
  std::string message;
};

const Digest& sum_of_nothing() {
  static const Digest sum{sha256("")};
  return sum;
}

}  // namespace

Bucket::Bucket(const std::string& url)
    : url_(BucketUrl::parse(url)), aws_(AwsSettings::from_environment()) {}

void Bucket::put(const std::string& key, const ObjectContent& content) {
  const std::uint64_t size = content.count + content.ending.size();
  Sha256 sum;
  for (std::uint64_t offset = 0; offset < size;) {
    const std::string block = read(content, offset, upload_block_size);
    sum.add(block);
    offset += block.size();
  }
  Curl::Signed call = request("PUT", path_of(key), {sum.finish()});
  call.size = size;
  call.source = std::bind_front(read, std::cref(content));
  perform(call, usual_tries);
}

bool Bucket::get(const std::string& key, const Sink& sink) {
  Curl::Signed call = request("GET", path_of(key), sum_of_nothing());
  std::uint64_t offset = 0;
  call.sink = [&](std::string_view bytes) {
    sink(std::exchange(offset, offset + bytes.size()), bytes);
  };
  return perform(call, usual_tries, [&] { offset = 0; });
}

std::optional<std::string> Bucket::peek(const std::string& key) {
  Curl::Signed call = request("GET", path_of(key), sum_of_nothing());
  call.patience = 5s;
  return read_text(std::move(call), 2);
}

void Bucket::remove(const std::string& key) {
  perform(request("DELETE", path_of(key), sum_of_nothing()), usual_tries);
}

std::vector<BucketObject> Bucket::list_page(const std::string& start, std::string& token) {
  const Curl::Signed call =
      request("GET",
              fmt::format("/?{}list-type=2&prefix={}",
                          token.empty() ? "" : "continuation-token=" + percent_encode(token) + "&",
                          percent_encode(url_.prefix + start)),
              sum_of_nothing());
  const std::string answer = read_text(call, usual_tries).value_or("");
  auto texts = result_of([&] { return std::make_shared<Texts>(answer); });
  if (!texts || texts.value()->all("ListBucketResult").empty()) {
    throw Error(
        Error::Kind::unavailable,
        fmt::format("what answers for the bucket {} doesn't speak S3; check AWS_ENDPOINT_URL",
                    name()),
        Error::Source::bucket);
  }
  Texts& page = *texts.value();
  std::vector<BucketObject> objects;
  for (const std::string& key : page.all("Key")) {
    objects.push_back(
        {key.substr(url_.prefix.size()), std::stoull(page.all("Size").at(objects.size()))});
  }
  token = page.first("IsTruncated") == "true" ? page.first("NextContinuationToken") : "";
  return objects;
}

std::vector<BucketObject> Bucket::list(const std::string& start) {
  std::string token;
  std::vector<BucketObject> all = list_page(start, token);
  while (!token.empty()) {
    std::ranges::move(list_page(start, token), std::back_inserter(all));
  }
  return all;
}

std::string Bucket::path_of(const std::string& key) const {
  return "/" + percent_encode(url_.prefix + key, "/");
}

Curl::Signed Bucket::request(const std::string& method, const std::string& target,
                             const Digest& sum) const {
  Curl::Signed call{.method = method,
                    .url = aws_.url_of(url_.bucket) + target,
                    .region = aws_.region,
                    .key_id = aws_.key_id,
                    .secret = aws_.secret,
                    .authorities = aws_.authorities,
                    .headers = {"x-amz-content-sha256: " + sum.hex()},
                    .patience = 30s};
  if (!aws_.session_token.empty()) {
    call.headers.push_back("x-amz-security-token: " + aws_.session_token);
  }
  return call;
}

std::optional<std::string> Bucket::read_text(Curl::Signed call, int tries) {
  std::string text;
  call.sink = [&](std::string_view bytes) {
    if (text.append(bytes).size() > answer_limit) {
      throw Error(Error::Kind::unavailable, "its answer is too long");
    }
  };
  return perform(call, tries, [&] { text.clear(); }) ? std::optional(text) : std::nullopt;
}

bool Bucket::perform(const Curl::Signed& call, int tries, const std::function<void()>& restart) {
  for (Duration pause = 50ms;; pause *= 4) {
    restart();
    const auto reply = result_of([&] { return perform_once(call); });
    const auto refusal = reply && reply.value().status / 100 != 2
                             ? std::optional(BucketRefusal(reply.value()))
                             : std::nullopt;
    if (reply && (!refusal || (refusal->code == "NoSuchKey" && call.method != "PUT"))) {
      meters().bucket_requests.add(call.method);
      return !refusal;
    }
    meters().bucket_requests.add("failed");
    const bool may_pass = !refusal || refusal->may_pass();
    if (--tries == 0 || !may_pass || aborted_.is_raised()) {
      throw Error(Error::Kind::unavailable,
                  fmt::format("the bucket {} fails: {}", name(),
                              refusal ? refusal->text() : reply.error().what()),
                  Error::Source::bucket);
    }
    aborted_.await(-1, 0, std::chrono::steady_clock::now() + pause);
  }
}

Curl::Reply Bucket::perform_once(const Curl::Signed& call) {
  std::unique_ptr<Curl> curl;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    curl = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!curl) {
    curl = std::make_unique<Curl>();
  }
  Curl::Reply reply = curl->send(call, aborted_);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(curl));
  return reply;
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, parallel_requests)) {
    helpers.push_back(std::async(std::launch::async, take_turns));
  }
  take_turns();
  std::ranges::for_each(helpers, &std::future<void>::get);
}

}  // namespace drover
