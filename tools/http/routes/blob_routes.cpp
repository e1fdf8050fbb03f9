#include "tools/http/routes/blob_routes.hpp"

#include <nlohmann/json.hpp>

#include "actors/blobs/blob_pack.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/build_routes.hpp"

namespace drover::http {
namespace {

Response list_missing(BlobStore& store, const Request& request) {
  const Json jars = parse_body(request, {"jars"}).value("jars", Json());
  const auto has_size = [](const Json& jar) {
    return jar.contains("size") && jar.at("size").is_number_unsigned();
  };
  if (!jars.is_array() || !std::all_of(jars.begin(), jars.end(), has_size)) {
    throw Error(Error::Kind::invalid,
                R"("jars" must be a list of {"digest": SHA-256, "size": BYTES})");
  }
  Json missing = Json::array();
  for (const Json& jar : jars) {
    const Digest digest = digest_in(required_text(jar, "digest"));
    if (!store.has(digest, jar.at("size").get<std::uint64_t>())) {
      missing.push_back(digest.hex());
    }
  }
  return json_response({{"missing", missing}});
}

class IncomingBlob final : public Upload {
 public:
  IncomingBlob(BlobStore& store, const Digest& digest) : digest_(digest), draft_(store) {}

  void append(std::string_view bytes) override { draft_.append(bytes); }
  Response finish() override {
    draft_.keep_durably(digest_);
    return {204};
  }

 private:
  Digest digest_;
  BlobDraft draft_;
};

class IncomingPack final : public Upload {
 public:
  explicit IncomingPack(BlobStore& store) : draft_(store) {}

  void append(std::string_view bytes) override { draft_.append(bytes); }
  Response finish() override {
    draft_.keep_durably();
    return {204};
  }

 private:
  PackDraft draft_;
};

}  // namespace

Digest digest_in(const std::string& text) {
  if (const auto digest = Digest::from_hex(text)) {
    return *digest;
  }
  throw Error(Error::Kind::invalid,
              "a digest is a SHA-256 sum, as 64 lower-case hexadecimal digits");
}

std::vector<Route> blob_routes(BlobStore& store) {
  using enum Role;
  using enum Threads;
  const auto missing = std::bind_front(list_missing, std::ref(store));
  const auto receive_one = [&store](const Request& request) {
    return std::make_unique<IncomingBlob>(store, digest_in(request.captures.at("digest")));
  };
  const auto receive_pack = [&store](const Request&) {
    return std::make_unique<IncomingPack>(store);
  };
  // clang-format off
  return for_teams({
    {"POST", "/api/v1/jars/missing",  admin, slow_read, missing, definition_limit, nullptr,      Audit::skip},
    {"PUT",  "/api/v1/jars/{digest}", admin, change,    nullptr, blob_size_limit,  receive_one,  Audit::skip},
    {"PUT",  "/api/v1/jars",          admin, change,    nullptr, pack_size_limit,  receive_pack, Audit::skip},
  });
  // clang-format on
}

}  // namespace drover::http
