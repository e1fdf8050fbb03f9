// Words, tables, tokens and JSON: the places where someone's text must stay text.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "actors/platform/process.hpp"
#include "tests/support/paths.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"
#include "tools/console/words.hpp"
#include "tools/http/json.hpp"

using namespace drover;
using Words = std::vector<std::string>;

TEST_CASE("joined words come back the same from split_words and from a real shell") {
  constexpr std::string_view alphabet = "ab '\"\\$`*~#=;&|\n\t(){}!\xc3\xa9";
  std::mt19937 random(1);
  Words words{"printf", "%s\\0"};
  std::string expected;
  for (int count = 0; count < 500; ++count) {
    std::string word(random() % 6, ' ');
    std::ranges::generate(word, [&] { return alphabet[random() % alphabet.size()]; });
    words.push_back(word);
    expected += word + '\0';
  }
  const std::string line = console::join_words(words);
  CHECK((console::split_words(line) == words));

  const test::Scratch scratch;
  const File output(scratch / "output", O_WRONLY | O_CREAT);
  Process shell(
      {.arguments = {"/bin/sh", "-c", line}, .folder = scratch.path(), .output = output.fd()});
  CHECK(shell.wait() == 0);
  CHECK((read_file(output.path()) == expected));
  CHECK(console::join_words({"if", "if", "A=1"}) == "'if' if 'A=1'");
}

TEST_CASE("a line is split as a shell would split it") {
  CHECK(console::split_words(R"( a\ b "c \" \d"'' '' e#f # g)") ==
        Words{"a b", "c \" \\d", "", "e#f"});
  CHECK(console::split_words(" \r").empty());
  CHECK_THROWS_WITH(console::split_words("a 'b"), doctest::Contains("closing '"));
}

TEST_CASE("a table aligns by characters and shows no control codes") {
  cli::Table table({"NAME", "WHY"});
  table.add({"\xc3\xa9t\xc3\xa9", "\x1b[2J\n"});
  table.add({"longer", ""});
  CHECK(table.text() == "NAME    WHY\n\xc3\xa9t\xc3\xa9     ?[2J?\nlonger\n");
}

TEST_CASE("a token file may be UTF-16, and have white space and comments around its one word") {
  const test::Scratch scratch;
  CHECK(cli::read_token_file(scratch.write("token", "\xef\xbb\xbf abc\r\n")) == "abc");
  CHECK(cli::read_token_file(scratch.write("token", "# For CI.\r\nabc\r\n")) == "abc");
  CHECK(cli::read_token_file(scratch.write("token", {"\xff\xfez\0\r\0\n\0", 8})) == "z");
  for (const std::string& wrong : Words{"", "a\nb", std::string(5000, 'a')}) {
    CHECK_THROWS_WITH(cli::read_token_file(scratch.write("token", wrong)),
                      doctest::Contains("must hold one token"));
  }
}

TEST_CASE("only a live master's endpoints count, and a home has one master") {
  const test::Scratch home;
  const auto url = http::Url::parse("http://127.0.0.1:1");
  std::string published;
  {
    const cli::EndpointsFile endpoints(home.path());
    endpoints.publish(url, url, {"127.0.0.1", 2});
    CHECK_THROWS_WITH(cli::EndpointsFile(home.path()), doctest::Contains("in use"));
    CHECK(cli::master_running_in(home.path()).value().text() == url.text());
    published = read_file(home / "endpoints.json");
  }
  CHECK_FALSE(fs::exists(home / "endpoints.json"));
  home.write("endpoints.json", published);
  CHECK_FALSE(cli::master_running_in(home.path()));
}

TEST_CASE("a build's JSON says why it waits, and has a result only once it has finished") {
  BuildRecord build{.name = {"a", 3}, .waiting_for = "no agent \xff"};
  build.queued_at = Timestamp(Duration(86'400'007));
  build.attempts = {{{.log = {.readable = ByteOffset{9}}}}};
  build.attempts[0].position = 0;
  auto json = http::parse_json(http::json_text(http::json_of(build)));
  CHECK(json["why"] == "no agent \xef\xbf\xbd");
  CHECK(json["result"].is_null());
  CHECK(json["queued_at"] == "1970-01-02T00:00:00.007Z");
  CHECK(json["log"]["bytes"] == 9);

  build.state = BuildState::finished;
  build.outcome = build.attempts[0].outcome = Outcome::lost("the agent has gone");
  json = http::json_of(build);
  CHECK(json["why"] == "the agent has gone");
  CHECK(json["log"]["complete"] == false);
  build.outcome = build.attempts[0].outcome = Outcome{};
  CHECK(http::json_of(build)["log"]["complete"] == true);
}

TEST_CASE("JSON that nests too deeply is refused, but brackets in strings don't count") {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  CHECK_THROWS_WITH(http::parse_json(deep), doctest::Contains("levels deep"));
  CHECK(http::parse_json("\"\\\"" + deep + "\"").is_string());
  CHECK(http::json_of(ActorStatus{.state = deep})["state"].empty());
}
