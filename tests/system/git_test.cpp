// The git step, against real repositories: on the disk, behind a password and behind sshd.
#include <fmt/core.h>

#include "tests/support/eventually.hpp"
#include "tests/support/refusal.hpp"
#include "tests/system/git_farm.hpp"

namespace drover::test {
namespace {

/// Serves the working folder, with its LFS objects, to those with a password. Writes its port to a
/// file.
constexpr auto guarded_server = R"py(
import base64, http.server, json, os
logins = ["Basic " + base64.b64encode(login).decode()
          for login in (b"bot:pa:ss 'word'", b"git:first-token", b"me@work:second-token")]
class Guarded(http.server.SimpleHTTPRequestHandler):
    def admits(self):
        if self.headers["Authorization"] in logins:
            return True
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()
    def do_GET(self):
        if self.admits():
            super().do_GET()
    def do_POST(self):
        batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.admits():
            for item in batch["objects"]:
                path = "repo/.git/lfs/objects/{0:.2}/{1:.2}/{0}".format(item["oid"], item["oid"][2:])
                item["actions"] = {"download": {"href": f"http://{self.headers['Host']}/{path}"}}
            self.send_response(200)
            self.send_header("Content-Type", "application/vnd.git-lfs+json")
            self.end_headers()
            self.wfile.write(json.dumps({"objects": batch["objects"]}).encode())
server = http.server.HTTPServer(("127.0.0.1", 0), Guarded)
open("new", "w").write(str(server.server_port))
os.rename("new", "port")
server.serve_forever()
)py";

constexpr auto add_large_file = R"(cd repo; git lfs install --local; git lfs track '*.bin'
    echo large >a.bin; git add .; git commit -qm large; git update-server-info)";

TEST_CASE_FIXTURE(Checkout, "a git step checks out any kind of ref, and records the commit") {
  const std::string first = shell("git -C repo rev-parse side");
  const std::string second = shell("git -C repo rev-parse trunk");
  shell("git -C repo update-ref refs/pull/7/head side");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", second + " origin/trunk 2"},
      {"side", first + " origin/side 1"},
      {"origin/trunk", second + " origin/trunk 2"},
      {"v1", first + " refs/tags/v1 1"},
      {"tags/v1", first + " refs/tags/v1 1"},
      {"heads/side", first + " origin/side 1"},
      {"pull/7/head", first + " refs/pull/7/head 1"},
      {"refs/pull/7/head", first + " refs/pull/7/head 1"},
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

TEST_CASE_FIXTURE(Checkout, "a git step brings the refs that git clone would, at any depth") {
  shell("cd repo; git tag light; git commit -q --allow-empty -m three; git tag -am v3 v3");
  const std::string describe =
      "git for-each-ref refs/remotes refs/tags; git describe; git log --oneline; "
      "git rev-parse --is-shallow-repository";
  const std::vector<std::pair<std::string, int>> cases{
      {"v1", 1}, {"side", 0}, {"trunk", 1}, {"trunk", 2}, {"v3", 1}, {"trunk", 9}, {"v1", 0}};
  for (const auto& [ref, depth] : cases) {
    Json step{{"ref", ref}};
    if (depth > 0) {
      step["depth"] = depth;
    }
    const std::string expected = shell(fmt::format(
        "rm -rf fresh; git clone -q {} -b {} file://$PWD/repo fresh 2>/dev/null; cd fresh; {}",
        depth > 0 ? fmt::format("--depth {}", depth) : "", ref, describe));
    CHECK(check_out(step, describe + "; echo end").output == Mentions{"> " + expected + "\nend"});
  }
}

TEST_CASE_FIXTURE(Checkout, "a git step follows a repository to SHA-256 and back") {
  const std::string commit = shell(R"(git init -q -b main --object-format=sha256 long; cd long
      echo long >other; git add .; git commit -qm one; git rev-parse HEAD)");
  const std::string url = "file://" + (folder / "long").string();
  REQUIRE(check_out(Json::object()).status == 0);
  for (const std::string& ref : {std::string("main"), commit}) {
    CHECK(check_out({{"url", url}, {"ref", ref}}, "echo $GIT_COMMIT *").output ==
          Mentions{"> " + commit + " other\n"});
  }
  CHECK(check_out(Json::object(), "echo *").output == Mentions{"> file\n"});
}

TEST_CASE_FIXTURE(Checkout, "a git step brings LFS files, or says that it lacks git-lfs") {
  shell(add_large_file);
  const std::string then = "cat a.bin; git status --short; echo end";
  CHECK(check_out(Json::object(), then, {{"GIT_LFS_SKIP_SMUDGE", "1"}}).output ==
        Mentions{"> version https://git-lfs"});
  CHECK(check_out(Json::object(), then, {{"GIT_CONFIG_NOSYSTEM", "1"}}).output ==
        Mentions{"> large\nend"});
  shell(R"(cd a/workspaces/job; git cat-file blob HEAD:a.bin >a.bin
           for f in $(find .git/lfs/objects -type f); do rm $f; echo wrong >$f; done)");
  CHECK(check_out(Json::object(), then).output == Mentions{"> large\nend"});

  shell("mkdir bin; ln -s /usr/bin/* bin; rm bin/git-lfs");
  const Finished lacking = check_out(Json::object(), then, {{"PATH", (folder / "bin").string()}});
  CHECK(lacking.status != 0);
  CHECK(lacking.output == Mentions{"this agent has no git-lfs"});
}

TEST_CASE_FIXTURE(Checkout,
                  "a git step keeps its clone through an outage, and mends a broken one") {
  REQUIRE(check_out(Json::object(), "echo mark | git hash-object -w --stdin >mark").status == 0);
  CHECK(check_out({{"url", "/nowhere"}}).status != 0);
  CHECK(check_out({{"ref", "deadbeef"}}).output == Mentions{"no branch, tag or commit"});
  const Json unable_to_send{{"GIT_CONFIG_GLOBAL", (folder / "unable").string()}};
  folder.write("unable", "[uploadpack]\npackObjectsHook = false\n");
  shell("git -C repo commit -q --allow-empty -m three");
  CHECK(check_out(Json::object(), "true", unable_to_send).status != 0);
  shell("cd repo; git tag -d v1; git branch -m trunk trunk/new");
  CHECK(check_out(Json::object(), "git tag | wc -l").output == Mentions{"> 0\n"});
  folder.write("a/workspaces/job/.git/index.lock", "");
  CHECK(check_out(Json::object(), "git cat-file -e $(cat mark)").status == 0);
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

  shell("cd a/workspaces/job/src/main; echo mark | git hash-object -w --stdin >mark");
  shell(R"(cd part; echo 3 >file; git commit -qam three; cd ../repo; git -C part pull -q
           git commit -qam bump; mv ../part ../away)");
  CHECK(check_out(step).output == Mentions{"step 1 exited with"});
  shell("mv away part");
  const std::string then = "cd src/main; cat part/file; git cat-file -e $(cat mark)";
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

TEST_CASE_FIXTURE(Checkout, "a git step's token goes with the URL's user, also for LFS files") {
  shell(add_large_file);
  const Process server(
      {.arguments = {"/usr/bin/python3", "-c", guarded_server}, .folder = folder.path()});
  REQUIRE(eventually([&] { return fs::exists(folder / "port"); }));
  const std::string address = "127.0.0.1:" + read_file(folder / "port") + "/repo/.git";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"http://", "first-token"},
      {"http://me%40work@", "second-token"},
      {"http://other@", "git:first-token"}};
  for (const auto& [start, secret] : cases) {
    fs::remove_all(workspace);
    command({"secrets", "set", "LOGIN"}, secret);
    CHECK(check_out({{"url", start + address}, {"credentials", "LOGIN"}}, "cat a.bin").output ==
          Mentions{"> large\n"});
    CHECK(shell("grep -rlE '(first|second)-token' a .git* || true").empty());
  }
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
