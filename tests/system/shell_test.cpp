// drover in a user's shell: logging in, Tab, and pipes.
#include <doctest/doctest.h>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/terminal.hpp"

using namespace drover;
using test::eventually;
using test::Farm;
using test::Finished;
using test::has;
using test::Terminal;
using test::Words;

namespace {

Command command_in(const Farm& farm, Words words, Environment variables = {}) {
  variables.insert({{"HOME", farm.folder.path().string()},
                    {"PATH", test::drover_program().parent_path().string() + ":/usr/bin:/bin"},
                    {"TERM", "xterm"}});
  return {std::move(words), std::move(variables), farm.folder.path()};
}

/// Stands in for a master whose only job has a name that no real one would accept.
class StrangeMaster {
 public:
  StrangeMaster(const Farm& farm, const std::string& job)
      : output_(farm.folder / "strange.out", O_WRONLY | O_CREAT),
        server_({.arguments = {"/usr/bin/python3", "-u", "-m", "http.server", "--bind", "127.0.0.1",
                               "0"},
                 .folder = farm.folder.path(),
                 .output = output_.fd()}) {
    farm.folder.write("api/v1/jobs", R"([{"name": ")" + job + R"("}])");
    REQUIRE(eventually([&] { return has(read_file(output_.path()), "/)"); }));
  }

  std::string url() const {
    const std::string said = read_file(output_.path());
    const std::size_t start = said.find("http://");
    return said.substr(start, said.find("/)") - start);
  }

 private:
  File output_;
  Process server_;
};

/// The words that the shell makes of a line in which Tab was pressed, each followed by a bar.
std::string words_after(Terminal& shell, const std::string& keys) {
  REQUIRE(eventually([&] { return shell.is_raw(); }));
  shell.type(keys + "\1show \n", "<<drover|");
  return shell.type("", ">>");
}

}  // namespace

TEST_CASE_FIXTURE(Farm, "shell: after a login, commands find that master until the logout") {
  const fs::path file = folder / ".config/drover/login.json";
  const std::string token = admin().at("DROVER_TOKEN");
  CHECK(run({"login", url()}, {}, "wrong\n").status == 1);
  CHECK(has(run({"login", url()}).errors, "must hold one token"));
  CHECK_FALSE(fs::exists(file));

  REQUIRE(run({"login", url()}, {}, token + "\r\n").status == 0);
  CHECK(fs::status(file).permissions() == (fs::owner_read | fs::owner_write));
  CHECK(run({"login", url()}, {}, "wrong\n").status == 1);
  CHECK(run({"tokens"}).status == 0);
  CHECK(run({"tokens", "--url", url() + "/"}).status == 0);
  CHECK(run({"tokens", "--token-file", join_file().string()}).status == 1);
  const test::HeldPort other;
  CHECK(has(run({"tokens", "--url", "http://" + other.address()}).errors, "needs a token"));

  replace_file(file, R"({"format": 2})");
  CHECK(has(run({"tokens"}).errors, file.string()));
  CHECK(result_of({"tokens"}).status == 0);
  CHECK(run({"logout"}).status == 0);
  CHECK(has(run({"tokens"}).errors, "there is no master"));

  Terminal terminal(command_in(*this, {"drover", "login", url()}));
  terminal.type("", "then Enter");
  CHECK_FALSE(has(terminal.type(token + "\n", "logged in"), token));
  CHECK(terminal.wait() == 0);
  CHECK(run({"tokens"}).status == 0);
}

TEST_CASE_FIXTURE(Farm, "shell: Tab completes in bash and zsh, and names stay text") {
  add_job("service", R"({"steps": [{"sh": "true"}]})");
  folder.write("my jobs/a$(touch ran).json", "");
  folder.write("my jobs/a;b.json", "");
  const std::string name = "x $(touch ran) `touch ran`; '* !! {a,b} ~ >ran";
  const StrangeMaster strange(*this, name);
  const std::string show = R"(show() { printf '<<'; printf '%s|' "$@"; echo '>>'; })";
  folder.write(".bashrc", "source <(drover completion bash)\n" + show);
  folder.write(
      ".zshrc",
      "bindkey -e; autoload compinit; compinit -D -u\nsource <(drover completion zsh)\n" + show);

  for (const std::string program : {"bash", "zsh"}) {
    INFO(program);
    Terminal shell(command_in(*this, {program}, admin()));
    CHECK(words_after(shell, "drover jo\tsh\tse\t--j\t") == "jobs|show|service|--json|");
    CHECK(words_after(shell, "drover master --log-p\tst\t") == "master|--log-policy|staged|");
    CHECK(words_after(shell, "drover show 'se\t") == "show|service|");
    CHECK(words_after(shell, "drover jobs add my\ta\\$\t") ==
          "jobs|add|my jobs/a$(touch ran).json|");
    CHECK(words_after(shell, "drover show --url " + strange.url() + " x\t") ==
          "show|--url|" + strange.url() + "|" + name + "|");
    CHECK_FALSE(fs::exists(folder / "ran"));
  }
  // Of two names, bash inserts what they share, which may end in the backslash of an escape.
  CHECK(command({"completion", "bash", "--line", R"(drover run my\ jobs/a\)"}) ==
        "$\\(touch\\ ran\\).json\n;b.json\n");
}

TEST_CASE_FIXTURE(Farm,
                  "shell: off a terminal output is plain, and a closed pipe ends it quietly") {
  add_agent("a");
  command({"run", "--", "true"});
  folder.write("input", "jobs\nwatch --times 1 agents\n");
  for (const std::string line : {"--version",
                                 "--help",
                                 "master --print-config",
                                 "agent --print-config",
                                 "completion bash",
                                 "show adhoc",
                                 "logs adhoc",
                                 "logs adhoc -f",
                                 "builds",
                                 "builds --json",
                                 "queue",
                                 "jobs",
                                 "jobs show adhoc",
                                 "agents",
                                 "cache a",
                                 "tokens",
                                 "tokens create --role user",
                                 "audit",
                                 "secrets",
                                 "doctor",
                                 "status",
                                 "actors",
                                 "inspect master/scheduler",
                                 "console <input",
                                 "run adhoc --detach",
                                 "run adhoc"}) {
    INFO(line);
    const auto run_into = [&](int output) {
      const File errors(folder / "errors", O_WRONLY | O_CREAT | O_TRUNC);
      Command shell = command_in(*this, {"/bin/sh", "-c", "exec drover " + line}, admin());
      shell.output = output;
      shell.errors = errors.fd();
      const int status = Process(shell).wait();
      return Finished{status, "", read_file(errors.path())};
    };
    const File output(folder / "output", O_WRONLY | O_CREAT | O_TRUNC);
    const std::string errors = run_into(output.fd()).errors;
    CHECK_FALSE(read_file(output.path()).empty());
    CHECK((read_file(output.path()) + errors).find_first_of("\x1b\r") == std::string::npos);

    const Fd unread = make_pipe().write;
    const Finished cut = run_into(unread.get());
    CHECK(cut.status == (line.starts_with("run") ? 125 : 0));
    CHECK_MESSAGE((cut.errors.empty() || line == "run adhoc"), cut.errors);
  }
}
