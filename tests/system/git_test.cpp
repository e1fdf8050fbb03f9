// The git step, against real repositories: on the disk, behind a password and behind sshd.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

/// Serves the working folder to those with the password, and writes its port to a file.
constexpr auto guarded_server = R"py(
import base64, http.server, os
class Guarded(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"bot:pa:ss 'word'").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 0), Guarded)
open("new", "w").write(str(server.server_port))
os.rename("new", "port")
server.serve_forever()
)py";

struct Checkout : Farm {
  Checkout() {
    add_agent("a");
    folder.write(".gitconfig",
                 "[user]\nname = t\nemail = t@example.org\n"
                 "[protocol \"file\"]\nallow = always\n[credential]\nhelper = store\n");
    shell(R"(git init -q -b trunk repo; cd repo; echo 1 >file; git add file; git commit -qm one
             git tag -a v1 -m v1; git branch side; echo 2 >file; git commit -qam two)");
  }

  std::string shell(const std::string& script) {
    const File output(folder / "shell.out", O_WRONLY | O_CREAT | O_TRUNC);
    Process sh({.arguments = {"/bin/sh", "-ec", script},
                .environment = {{"HOME", folder.path().string()}, {"PATH", "/usr/bin:/bin"}},
                .folder = folder.path(),
                .output = output.fd(),
                .errors = output.fd()});
    const int status = sh.wait();
    const std::string text = read_file(output.path());
    REQUIRE_MESSAGE(status == 0, text);
    return text.substr(0, text.find_last_not_of('\n') + 1);
  }

  Finished check_out(Json step, const std::string& then = "cat file",
                     const Json& env = Json::object()) {
    step.emplace("url", "file://" + (folder / "repo").string());
    const Json job{{"env", env}, {"steps", {{{"git", step}}, {{"sh", "printf '> '; " + then}}}}};
    return attempt({"run", job_file("job", job.dump())});
  }

  const fs::path workspace = folder / "a/workspaces/job";
};

TEST_CASE_FIXTURE(Checkout, "a git step checks out any kind of ref, and records the commit") {
  const std::string first = shell("git -C repo rev-parse side");
  const std::string second = shell("git -C repo rev-parse trunk");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", second + " origin/trunk 2"},
      {"side", first + " origin/side 1"},
      {"origin/trunk", second + " origin/trunk 2"},
      {"v1", first + " refs/tags/v1 1"},
      {second, second + "  2"},
      {first.substr(0, 9), first + "  1"}};
  for (const auto& [ref, expected] : cases) {
    const Finished run = check_out({{"ref", ref}, {"depth", 1}},
                                   R"sh(echo "$GIT_COMMIT $GIT_BRANCH $(cat file)")sh");
    CHECK(run.output == Mentions{"> " + expected + "\n"});
    CHECK(run.output.find("cloning again") == std::string::npos);
  }
  CHECK(show("job", 2).at("steps")[0].at("git") ==
        Json{{"commit", first}, {"branch", "origin/side"}});
  CHECK(check_out({{"depth", 1}}, "git rev-list --count HEAD").output == Mentions{"> 1\n"});
  CHECK(check_out(Json::object(), "git rev-list --count HEAD").output == Mentions{"> 2\n"});
  CHECK(check_out({{"ref", "nope"}}).output == Mentions{"no branch or tag \"nope\""});
  CHECK(check_out({{"ref", "--upload-pack=x"}}).output == Mentions{"is not the name of"});
}

TEST_CASE_FIXTURE(Checkout,
                  "a git step keeps its clone through an outage, and mends a broken one") {
  REQUIRE(check_out(Json::object(), "touch .git/mark; echo changed >file").status == 0);
  CHECK(check_out({{"url", "/nowhere"}}).status != 0);
  CHECK(check_out({{"ref", "deadbeef"}}).output == Mentions{"no branch, tag or commit"});
  shell("cd repo; git tag -d v1; git branch -m trunk trunk/new");
  CHECK(check_out(Json::object(), "git tag | wc -l").output == Mentions{"> 0\n"});
  folder.write("a/workspaces/job/.git/index.lock", "");
  CHECK(check_out(Json::object(), "cat file .git/mark").status == 0);
  for (const char* damage :
       {"echo junk >index", "echo junk >HEAD", "echo '[' >config",
        "for f in $(find objects -type f); do rm -f $f; echo junk >$f; done"}) {
    shell(fmt::format("cd '{}/.git'; {}", workspace.string(), damage));
    CHECK_MESSAGE(check_out(Json::object()).output == Mentions{"> 2\n"}, damage);
  }
}

TEST_CASE_FIXTURE(Checkout, "a git step brings submodules, in the folder that it names") {
  shell("git clone -q repo part; cd repo; git submodule -q add ../part part; git commit -qm part");
  const Json step{{"submodules", true}, {"folder", "src/main"}};
  CHECK(check_out(step, "cat src/main/part/file").output == Mentions{"> 2\n"});
  folder.write("a/workspaces/job/src/main/.git/index", "junk");
  CHECK(check_out(step, "cat src/main/part/file").output == Mentions{"> 2\n"});

  folder.write("a/workspaces/job/src/main/.git/mark", "");
  shell(R"(cd part; echo 3 >file; git commit -qam three; cd ../repo; git -C part pull -q
           git commit -qam bump; mv ../part ../away)");
  CHECK(check_out(step).output == Mentions{"step 1 exited with"});
  shell("mv away part");
  const std::string then = "cat src/main/part/file src/main/.git/mark";
  CHECK(check_out(step, then).status == 0);
  folder.write("a/workspaces/job/src/main/.git/modules/part/index", "junk");
  const Finished mended = check_out(step, then);
  CHECK(mended.status == 0);
  CHECK(mended.output == Mentions{"> 3\n"});

  fs::create_symlink(folder / "part", workspace / "link");
  CHECK(check_out({{"folder", "link/x"}}).output == Mentions{"out of the workspace"});
  CHECK(!fs::exists(folder / "part/x"));
  CHECK(check_out({{"folder", "a/../.."}}).errors == Mentions{"below the workspace"});
}

TEST_CASE_FIXTURE(Checkout, "a git step's password reaches the server, and no file or log") {
  shell("git -C repo update-server-info");
  const Process server(
      {.arguments = {"/usr/bin/python3", "-c", guarded_server}, .folder = folder.path()});
  REQUIRE(eventually([&] { return fs::exists(folder / "port"); }));
  const std::string url = "http://127.0.0.1:" + read_file(folder / "port") + "/repo/.git";
  CHECK(check_out({{"url", url}}).status != 0);
  command({"secrets", "set", "LOGIN"}, "bot:pa:ss 'word'");
  CHECK(check_out({{"url", url}, {"credentials", "LOGIN"}}).output == Mentions{"> 2\n"});
  CHECK(check_out({{"url", "http://127.0.0.1/${LOGIN}"}, {"credentials", "LOGIN"}}).errors ==
        Mentions{"would store"});
  CHECK(check_out({{"url", "http://${HOST}/x"}, {"credentials", "LOGIN"}}).errors ==
        Mentions{"spell the server out"});
  CHECK(shell("grep -rlF \"'word'\" a master || ls .git-credentials 2>/dev/null || true").empty());
}

TEST_CASE_FIXTURE(Checkout, "a git step's key reaches sshd, and no file") {
  shell(R"sh(for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
      printf 'HostKey %s/host\nAuthorizedKeysFile %s/user.pub\nStrictModes no\n' $PWD $PWD >sshd
      echo "server $(cat host.pub)" >known; [ "$(id -u)" != 0 ] || mkdir -p /run/sshd)sh");
  const Json env{{"GIT_SSH_COMMAND",
                  "ssh -o UserKnownHostsFile=$HOME/known -o ProxyCommand=\"/usr/sbin/sshd -i -f "
                  "$HOME/sshd\""}};
  command({"secrets", "set", "KEY"}, read_file(folder / "user"));
  const std::string url = "server:" + (folder / "repo").string();
  CHECK(check_out({{"url", url}}, "true", env).status != 0);
  CHECK(check_out({{"url", url}, {"credentials", "KEY"}}, "cat file", env).output ==
        Mentions{"> 2\n"});
  CHECK(shell("grep -rlF \"$(sed -n 4p user)\" a master || true").empty());
}

}  // namespace
}  // namespace drover::test
