// What users ask for: requests to the master, and lines in the console.
#include <nlohmann/json.hpp>

#include "tests/fuzz/target.hpp"
#include "tools/console/completion.hpp"
#include "tools/console/words.hpp"
#include "tools/http/json.hpp"
#include "tools/http/router.hpp"
#include "tools/http/routes/ranges.hpp"
#include "tools/jenkins/form.hpp"
#include "tools/jenkins/python.hpp"
#include "tools/jenkins/tree.hpp"

namespace drover::fuzz {
namespace {

constexpr auto multipart_seed =
    "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--b--\r\n"
    "<cut>multipart/form-data; boundary=b";

http::Router router_for_one_token() {
  http::Router router([](const std::string& token) {
    return token == "good" ? std::optional(TokenRecord{"admin", Role::admin}) : std::nullopt;
  });
  router.add({{"GET", "/job/{job}/{rest...}", Role::viewer}, {"POST", "/job/{job}", Role::user}});
  return router;
}

/// The input is a target or a body, a cut, and a value for each header.
void feed_request(std::string_view input) {
  static const http::Router router = router_for_one_token();
  const auto [text, value] = halves(input);
  http::Request request{
      "GET", text, {{"Authorization", value}, {"Content-Type", value}, {"Range", value}}, text};
  if_accepted([&] { jenkins::fields_of(request); });
  if_accepted([&] { jenkins::Tree::parse(request.body); });
  if_accepted([&] { jenkins::python_literal(http::json_text(http::parse_json(request.body))); });
  if_accepted([&] {
    http::ranged_response(request, {{"ETag", "\"a\""}}, 10, [](std::uint64_t from) {
      require(from < 10, "a range begins inside its file");
      return nullptr;
    });
  });
  if_accepted([&] {
    const bool is_served = router.admit(request).pattern.starts_with("/job");  // Or it gets 405.
    require(!is_served || request.caller.name == "admin", "nobody is admitted without a token");
  });
}

void feed_console(std::string_view input) {
  const console::Words words = console::split_words(input);
  require(console::split_words(console::join_words(words)) == words,
          "words read back as they were");
  if (!words.empty() && words.back().find('/') == std::string::npos) {  // It lists no other folder.
    console::complete(
        words, [](const std::string&, const std::string&) { return console::Words{"a"}; }, true);
  }
}

}  // namespace

std::vector<Target> request_targets() {
  return {
      {"request",
       feed_request,
       {"/job/a%20b//1/api?x=1&y=%2B<cut>Bearer good", "/job/a/1<cut>Basic YTpnb29k",
        "jobs[name,builds[*]{0,5}],mode<cut>bytes=2-5", R"({"a": [true, null, "None"]})",
        multipart_seed}},
      {"console", feed_console, {R"(run 'a b' -p "C=\"d" --lab # e)", "watch -n 1 logs a 1 --f"}},
  };
}

}  // namespace drover::fuzz
