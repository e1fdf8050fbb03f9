// The short grammars of names, addresses and conditions. Each input goes to all of a family.
#include "actors/master/mirrors/download.hpp"
#include "actors/node/tls/token.hpp"
#include "config/address.hpp"
#include "config/git_url.hpp"
#include "config/glob.hpp"
#include "config/image_reference.hpp"
#include "config/percent.hpp"
#include "config/rules.hpp"
#include "config/settings/services.hpp"
#include "config/settings/sign_in_settings.hpp"
#include "config/settings/spawn_order.hpp"
#include "config/stages/condition.hpp"
#include "tests/fuzz/target.hpp"
#include "tools/http/client/client.hpp"

namespace drover::fuzz {
namespace {

/// What `T::parse` takes must read back from its own text.
template <class T>
void read_back(const std::string& text) {
  if_accepted([&] {
    const std::string spelled = T::parse(text).text();
    const auto again = result_of([&] { return T::parse(spelled).text(); });
    require(again && again.value() == spelled, "an address reads back as it was");
  });
}

void feed_address(std::string_view input) {
  const std::string text(input);
  read_back<Address>(text);
  read_back<BucketUrl>(text);
  read_back<GroupRights>(text);
  read_back<http::Url>(text);
  if_accepted([&] { check_name("job", GitUrl::parse(text).name()); });
  if_accepted([&] {
    const SshTarget target = SshTarget::parse(text);
    require(!target.host.starts_with('-') && !target.user.starts_with('-'), "a host is no option");
  });
  if_accepted(
      [&] { require(!full_image_reference(text).starts_with('-'), "an image is no option"); });
  if_accepted([&] {
    check_mail_address(text);
    require(text.find_first_of("\r\n<>") == text.npos, "an address can't end its header");
  });
  if_accepted([&] { require(checked_mirror_url(text).ends_with('/'), "a mirror is a folder"); });
  if_accepted([&] { check_database_url(text); });
  if_accepted([&] { check_provider_url(text); });
  if_accepted([&] { percent_decode(text); });
  if_accepted([&] { completed(parse_order(text)); });
  require(percent_decode(percent_encode(text)) == text, "any bytes pass through a URL");
  site_of(text);
  authority_pinned_by(text);
  Digest::from_hex(text);
  pull_request_in(text);
}

/// The input is a condition or a glob, a cut, and a value.
void feed_condition(std::string_view input) {
  const auto [text, value] = halves(input);
  if_accepted([&, &text = text, &value = value] {
    check_glob(text);
    Glob(text).matches(value);
  });
  if_accepted([&, &text = text, &value = value] { expand_variables(text, {{"A", value}}); });
  Condition::parse(text).holds({{"A", value}, {"B", "1"}}, {{value}});
}

}  // namespace

std::vector<Target> name_targets() {
  return {
      {"address",
       feed_address,
       {"[::1]:7380", "s3://builds/ci", "staff=user:web,*=viewer", "ci@build1:22",
        "https://a.example.org/ci,http://127.0.0.1:7380", "git@example.org:a/b.git",
        "localhost:5000/a/b:1@sha256:" + std::string(64, 'a'), "postgresql://a@b,c/d?e=f",
        "file:///srv/a%20b", R"({"host": "a", "labels": ["b"], "options": ["C=d"]})",
        "refs/pull/7/head", make_token({})}},
      {"condition",
       feed_condition,
       {R"(A == "a" && !(B ~ 'release/*' || changed("src/**/*.c") || 1 != true)<cut>src/a/b.c)"}},
  };
}

}  // namespace drover::fuzz
