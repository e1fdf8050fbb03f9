// Secrets reach the builds that name them, and nothing else.
#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

const std::string secret = "correct-horse-battery";

struct WithSecret : Farm {
  WithSecret() {
    add_agent("a");
    command({"secrets", "set", "KEY"}, secret + "\n");
  }

  std::string files_that_hold_it() const {
    std::string holders;
    for (const fs::path& file : fs::recursive_directory_iterator(folder.path())) {
      if (file.extension() != ".in" && fs::is_regular_file(file) &&
          read_file_if_exists(file).value_or("").find(secret) != std::string::npos) {
        holders += file.string() + "\n";
      }
    }
    return holders;
  }
};

TEST_CASE_FIXTURE(WithSecret, "a secret reaches a build's steps, and no disk, log or listing") {
  make_jar("Echo",
           "public class Echo { public static void main(String[] a) {"
           " System.out.println(a[0] + a[0].length() + a[1]); } }");
  add_job("leaky", R"({"secrets": ["KEY"], "parameters": {"P": "${KEY}"}, "steps": [
    {"java": {"classpath": ["Echo.jar"], "main": "Echo", "args": ["${KEY}", "${P}"]}},
    {"sh": ["printf %s \"${KEY%-*}\"; sleep 0.1; echo \"-${KEY##*-} ${#KEY}\"; touch held",
            "until test -e $HOME/released; do sleep 0.02; done; printf correct"]}]})");
  command({"run", "leaky", "--detach"});
  REQUIRE(eventually([&] { return fs::exists(folder / "a/workspaces/leaky/held"); }));
  const std::string holders = files_that_hold_it();
  CHECK_MESSAGE(holders.empty(), holders);
  for (const Words& listing :
       {Words{"secrets"}, {"actors"}, {"jobs", "show", "leaky"}, {"builds"}}) {
    CHECK(json(listing).dump().find(secret) == std::string::npos);
  }
  release();
  CHECK(reach("finished", "leaky").at("result") == "success");
  CHECK(steps_output(log("leaky")) == "****21${KEY}\n**** 21\ncorrect\n");
  CHECK(steps_output(command({"run", "--", "sh", "-c", "echo ${KEY-unset}"})) == "unset\n");
}

TEST_CASE_FIXTURE(WithSecret, "a secret that is missing or can't be opened is named") {
  add_job("needy", R"({"secrets": ["KEY"], "steps": [{"sh": "true"}]})");
  SUBCASE("removed") { command({"secrets", "remove", "KEY"}); }
  SUBCASE("another key") { folder.write("master/secrets.key", "another"); }
  const Finished run = result_of({"run", "needy"});
  CHECK(run.status == 125);
  CHECK(run.errors == Mentions{"drover secrets set KEY"});
}

TEST_CASE_FIXTURE(WithSecret,
                  "a submitter can't steer a secret to an agent that its job rules out") {
  add_job("deploy", R"({"secrets": ["KEY"], "labels": "trusted", "steps": [{"sh": "true"}]})");
  command({"run", "deploy", "--labels", "a", "--detach"});
  CHECK(show("deploy").at("why").get<std::string>() == Mentions{"(trusted) && (a)"});
}

TEST_CASE_FIXTURE(WithSecret, "a secret is masked as shells and encoders spell it") {
  add_job("spelling", Json{{"secrets", {"KEY"}}, {"steps", {{{"sh", R"sh(
    for locale in C C.UTF-8; do
      export LC_ALL=$locale
      bash -xc 'true "$KEY" "--key=$KEY and more"; copy=$KEY; printf "%q\n" "$KEY"; declare -p KEY; echo "${KEY@Q}"'
      bash -xc 'true "$(printf %q "$KEY")" "${KEY@Q}"'
      dash -xc 'true "$KEY"; export -p | grep -A3 KEY=; set | grep -A3 ^KEY='
    done
    python3 -c '
import base64, json, os, urllib.parse as url
key = os.environ["KEY"]
print(json.dumps(key), json.dumps(key, ensure_ascii=False))
print(url.quote(key), url.quote(key, safe=""), url.quote_plus(key))'
    for user in "" u: us: use:; do printf %s "$user$KEY" | base64 -w0; echo; done)sh"}}}}}
                          .dump());
  for (const std::string middle :
       {"'", "' '", "\"", "\\", " $x`y` ", "\t", "\n", "é", "/+&=?%~*!", "\x01"}) {
    command({"secrets", "set", "KEY"}, "horse" + middle + "battery");
    const std::string shown = command({"run", "spelling"});
    // The last three are parts of "horse" in base64, at each alignment.
    for (const char* part : {"horse", "attery", "aG9yc", "hvcnN", "ob3Jz"}) {
      CHECK_MESSAGE(!has(shown, part), shown);
    }
  }
}

TEST_CASE_FIXTURE(WithSecret, "who will miss a secret is said when it is named, and when it goes") {
  const std::string file =
      job_file("needy", R"({"secrets": ["KEY", "OTHER"], "steps": [{"sh": "true"}]})");
  const Finished added = result_of({"jobs", "add", file});
  CHECK(added.status == 0);
  CHECK(added.errors == Mentions{"there is no secret OTHER"});
  CHECK_FALSE(has(added.errors, "KEY"));
  CHECK(result_of({"doctor"}).output == Mentions{"drover secrets set OTHER"});
  CHECK(result_of({"run", "needy"}).errors == Mentions{"needs the secret OTHER"});
  command({"mirrors", "add", "private", "http://" + HeldPort().address(), "--credentials", "KEY"});
  const std::string warning = result_of({"secrets", "remove", "KEY"}).errors;
  CHECK(warning == Mentions{"back: needy"});
  CHECK(warning == Mentions{"back: private"});
}

TEST_CASE_FIXTURE(Farm, "a secret that is empty, huge or badly named is refused") {
  CHECK(run({"secrets", "set", "KEY"}, admin(), "\n").errors == Mentions{"empty"});
  CHECK(run({"secrets", "set", "KEY"}, admin(), std::string(70'000, 'x')).errors ==
        Mentions{"64 KiB"});
  CHECK(run({"secrets", "set", "my-key"}, admin(), "x").errors == Mentions{"my-key"});
  CHECK(json({"secrets"}).empty());
}

}  // namespace
}  // namespace drover::test
