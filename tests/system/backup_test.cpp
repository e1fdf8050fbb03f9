// Homes that outlive their process: backed up and restored, or left by another version.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "actors/master/backup/backup.hpp"
#include "actors/master/backup/backup_file.hpp"
#include "actors/master/backup/home_state.hpp"
#include "actors/master/spawn/ssh_client.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

TEST_CASE("a restored farm has its history, is paused, and uses no build's id or number again") {
  Farm farm({"--local-agents", "1"});
  farm.command({"secrets", "set", "KEY"}, "horse-battery");
  farm.make_jar("Hi", "public class Hi { public static void main(String[] a) {} }");
  farm.add_job("made", R"({"secrets": ["KEY"], "artifacts": ["out"], "steps": [
    {"java": {"classpath": ["Hi.jar"], "main": "Hi"}}, {"sh": "echo ${#KEY} | tee out"}]})");
  farm.command({"run", "made"});
  const std::string log = farm.log("made");
  farm.start_held_build("held");
  farm.command({"run", "made", "--detach"});
  farm.command({"backup", "copy", "--home", "master"});
  CHECK(fs::status(farm.folder / "copy").permissions() == (fs::owner_read | fs::owner_write));
  CHECK(farm.result_of({"backup", "Hi.jar", "--home", "master"}).errors ==
        Mentions{"not a backup"});
  CHECK(farm.result_of({"restore", "copy", "--home", "master"}).errors == Mentions{"not an empty"});

  farm.release();
  const std::string later = R"({"steps": [{"sh": "true"}]})";
  farm.add_job("later", later);
  farm.command({"run", "later"});
  farm.reach("finished", "made", 2);
  farm.master().stop();
  remove_tree(farm.home());
  farm.command({"restore", "copy", "--home", "master"});
  farm.start_master();

  CHECK(farm.log("made") == log);
  farm.command({"artifacts", "made", "1", "--into", "into"});
  CHECK(read_file(farm.folder / "into/out") == "13\n");
  CHECK(farm.show("held").at("result") == "lost");
  CHECK(steps_output(farm.log("held")).empty());
  CHECK(farm.show("made", 2).at("result") == "lost");
  const Json repeat = farm.json({"show", "made"});
  CHECK(repeat.at("why") == "the queue is paused");
  CHECK(repeat.at("id") > 100'000'000);
  const int number = repeat.at("number");
  CHECK(number > 100'000);

  farm.command({"queue", "resume"});
  CHECK(farm.reach("finished", "made", number).at("result") == "success");
  CHECK(steps_output(farm.log("made", number)) == "13\n");
  farm.add_job("later", later);
  farm.command({"run", "later"});
  CHECK(farm.json({"show", "later"}).at("number") > 100'000);
}

TEST_CASE("a stopped master's numbers go on without a gap, unless it has run since its backup") {
  Farm farm({"--local-agents", "1"});
  farm.add_job("job", R"({"steps": [{"sh": "true"}]})");
  farm.command({"run", "job"});
  farm.master().stop();
  REQUIRE(farm.run({"backup", "copy", "--home", "master"}).status == 0);
  const auto leaps = [&](const Words& words) {
    const Finished restored = farm.run(words);
    REQUIRE(restored.status == 0);
    return restored.errors.find("without a gap") == std::string::npos;
  };
  CHECK(!leaps({"restore", "copy", "--home", "beside"}));
  CHECK(leaps({"restore", "copy", "--home", "told", "--has-run-since"}));
  farm.start_master();
  farm.command({"run", "job"});
  farm.master().stop();
  CHECK(leaps({"restore", "copy", "--home", "late"}));

  remove_tree(farm.home());
  CHECK(!leaps({"restore", "copy", "--home", "master"}));
  farm.start_master();
  farm.command({"run", "job", "--detach"});
  CHECK(farm.json({"show", "job"}).at("number") == 2);
}

TEST_CASE("retention waits for a backup") {
  Farm farm({"--local-agents", "1"});
  farm.add_job("job", R"({"keep": {"builds": 1}, "steps": [{"sh": "true"}]})");
  {
    const File backup = history_lock(farm.home());
    REQUIRE(::flock(backup.fd(), LOCK_SH) == 0);
    farm.command({"run", "job"});
    farm.command({"run", "job"});
    const auto turns = [&] {
      return farm.json({"inspect", "master/janitor"}).at("messages").get<int>();
    };
    // A look at it is one message, and a sweep is two more.
    int sweeps = 0;
    REQUIRE(eventually([&, last = turns()]() mutable {
      const int now = turns();
      sweeps += now - std::exchange(last, now) > 1 ? 1 : 0;
      return sweeps >= 2;
    }));
    CHECK(farm.json({"builds", "job"}).size() == 2);
  }
  CHECK(eventually([&] { return farm.json({"builds", "job"}).size() == 1; }));
}

TEST_CASE_FIXTURE(Farm, "a restored master has its agents, and can spawn with its SSH key") {
  const auto answering_script = [&] {
    return SshClient(home() / "ssh").shell_on({"host"}, {}).environment.at("SSH_ASKPASS");
  };
  const std::string key = command({"spawn", "--print-key"});
  const std::string private_key = read_file(home() / "ssh/key");
  answering_script();
  add_agent("a");
  start_held_build("held");
  command({"backup", "copy", "--home", "master"});
  master().stop();
  remove_tree(home());
  command({"restore", "copy", "--home", "master"});
  start_master();

  CHECK(command({"spawn", "--print-key"}) == key);
  CHECK(read_file(home() / "ssh/key") == private_key);
  CHECK(fs::status(home() / "ssh/key").permissions() == (fs::owner_read | fs::owner_write));
  CHECK(::access(answering_script().c_str(), X_OK) == 0);

  command({"queue", "resume"});
  CHECK(command({"run", "--", "echo", "back"}) == Mentions{"back\n"});
  CHECK(show("held").at("result") == "lost");
}

TEST_CASE_FIXTURE(Farm, "a master's home from a later version gives no backup and no token") {
  master().stop();
  folder.write("master/format", "drover master 999\n");
  const std::string token = read_file(home() / "admin.token");
  for (const Words& words : {Words{"backup", "copy", "--home", "master"},
                             Words{"tokens", "recover", "--home", "master"}}) {
    CHECK(run(words).errors == Mentions{"master has format 999"});
  }
  CHECK(read_file(home() / "admin.token") == token);
}

TEST_CASE("a backup that is cut, changed or ill-made is refused, and leaves nothing") {
  const Scratch folder;
  const auto backup_of = [&](const std::string& path) {
    fs::remove(folder / "made");
    BackupWriter writer(folder / "made", wall_clock());
    writer.add(path, File(folder.write("content", "text"), O_RDONLY));
    writer.finish();
    return read_file(folder / "made");
  };
  const auto verdict_on = [&](const std::string& bytes) {
    std::string verdict = refusal([&] { restore(folder.write("copy", bytes), folder / "home"); });
    CHECK(!fs::exists(folder / "home"));
    return verdict;
  };
  const std::string whole = backup_of("file");
  CHECK(verdict_on(whole) == Mentions{"lacks format"});
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(~changed[at]);
    CHECK(verdict_on(changed) == Mentions{"/copy "});
    CHECK(verdict_on(whole.substr(0, at)) == Mentions{"/copy "});
  }
  CHECK(verdict_on(whole + "x") == Mentions{"follows its end"});
  CHECK(verdict_on("drover backup 2\n") == Mentions{"run a newer one"});
  for (const fs::path& path : {fs::path("../../outside"), folder / "outside"}) {
    CHECK(verdict_on(backup_of(path.string())) == Mentions{"not inside a home"});
    CHECK(!fs::exists(folder / "outside"));
  }
}

TEST_CASE_FIXTURE(Machine, "an agent's home from a later version is refused untouched") {
  const fs::path marker = folder.write("a/format", "drover agent 999\n");
  const HeldPort port;
  const Finished agent = run({"agent", "--home", "a", "--connect", port.address()});
  CHECK(agent.status != 0);
  CHECK(agent.errors == Mentions{"has format 999"});
  CHECK(read_file(marker) == "drover agent 999\n");
  CHECK(std::distance(fs::directory_iterator(folder / "a"), fs::directory_iterator()) == 1);
}

TEST_CASE_FIXTURE(Farm, "the homes of each release open whole") {
  master().stop();
  remove_tree(home());
  fs::path packed = source_folder() / "tests/fixtures";
  SUBCASE("store 1") { packed /= "homes-1.tar.gz"; }
  SUBCASE("store 7") { packed /= "homes-2.tar.gz"; }
  REQUIRE(wait_for_process(start_process(
              {{"/bin/tar", "-xzof", packed.string()}, {{"PATH", "/bin"}}, folder.path()})) == 0);
  start_master();
  const auto ask = [&](Words words) {
    words.insert(words.end(), {"--home", "master"});
    const Finished finished = run(words);
    REQUIRE_MESSAGE(finished.status == 0, finished);
    return finished.output;
  };
  const auto result_of = [&](const std::string& job, const std::string& number) {
    return Json::parse(ask({"show", job, number, "--json"})).at("result");
  };
  CHECK(result_of("made", "1") == "failure");
  CHECK(result_of("made", "2") == "success");
  CHECK(steps_output(ask({"logs", "made", "2"})) == "14 letters\n");
  ask({"artifacts", "made", "2", "--into", "into"});
  CHECK(read_file(folder / "into/out") == "product\n");
  CHECK(ask({"jobs", "show", "yearly"}) == Mentions{"0 0 1 1 *"});
  CHECK(run({"jobs", "--url", url(), "--token-file", "reader.token"}).output == Mentions{"yearly"});

  start({"agent", "--home", "a", "--connect", cluster()});
  CHECK(eventually([&] { return result_of("held", "1") == "success"; }));
  CHECK(steps_output(ask({"logs", "held", "1"})) == "before\nafter\n");
  CHECK(eventually([&] { return result_of("made", "3") == "success"; }));
  CHECK(steps_output(ask({"logs", "made", "3"})) == "14 letters\n");
}

}  // namespace
}  // namespace drover::test
