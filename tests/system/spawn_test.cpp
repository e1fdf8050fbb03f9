// `drover spawn` against real SSH servers on loopback, which run as whoever runs the tests.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "config/settings/spawn_order.hpp"
#include "messages/result.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

bool succeeds(const std::string& script, const fs::path& folder) {
  return Process({{"/bin/sh", "-c", script}, current_environment(), folder}).wait() == 0;
}

doctest::skip needs(const std::string& script) {
  return doctest::skip(!succeeds(script + " 2>/dev/null", "/"));
}

const std::string isolated =
    fmt::format(R"(unshare {} --net sh -c 'PATH=$PATH:/sbin; ip link set lo up && exec "$@"' -)",
                ::getuid() == 0 ? "" : "--map-current-user --keep-caps");

bool is_alive(pid_t pid) {
  const auto command = result_of([&] { return read_file(fmt::format("/proc/{}/cmdline", pid)); });
  return command && !command.value().empty();
}

/// It greets its users, and its login shell understands nothing but a program's name.
class SshServer {
 public:
  SshServer(const Machine& machine, const std::string& name,
            const std::string& login = R"(exec "$SSH_ORIGINAL_COMMAND")")
      : folder(machine.folder / name), address(HeldPort().address()) {
    machine.folder.write(name + "/login", "printf 'Welcome\\nto this host'\n" + login);
    machine.folder.write(name + "/config",
                         fmt::format("ListenAddress {1}\nHostKey {0}/host\nPidFile none\n"
                                     "AuthorizedKeysFile {0}/../user.pub\nStrictModes no\n"
                                     "ForceCommand sh {0}/login\n",
                                     folder.string(), address));
    REQUIRE(succeeds(R"sh(set -e
        for key in host ../user; do [ -e $key ] || ssh-keygen -q -t ed25519 -N '' -f $key; done
        ssh-keygen -lf host | cut -d ' ' -f 2 | tr -d '\n' >fingerprint
        [ "$(id -u)" != 0 ] || mkdir -p /run/sshd)sh",
                     folder));
    const fs::path log = folder / "log";
    server_.emplace(
        Command{{"/usr/sbin/sshd", "-D", "-f", (folder / "config").string(), "-E", log.string()}});
    REQUIRE(eventually([&] { return has(read_file_if_exists(log).value_or(""), "listening"); }));
  }

  std::string fingerprint() const { return read_file(folder / "fingerprint"); }

  const fs::path folder;
  const std::string address;

 private:
  std::optional<Process> server_;
};

struct SpawningFarm : Farm {
  Finished spawn(Words words, const std::string& key = "user") {
    words.insert(words.begin(), {"spawn", "--remote-home", remote_home.string(), "-o",
                                 "UserKnownHostsFile=" + (folder / "known_hosts").string()});
    if (!key.empty()) {
      words.insert(words.end(), {"-i", key});
    }
    return result_of(words);
  }

  /// As agent "far". Returns what the command printed.
  std::string spawn_on(const SshServer& server, Words words = {}, const std::string& key = "user") {
    words.insert(words.end(),
                 {server.address, "--name", "far", "--accept-host-key", server.fingerprint()});
    const Finished spawned = spawn(words, key);
    REQUIRE_MESSAGE(spawned.status == 0, spawned);
    CHECK(agent_state("far") == "online");
    return spawned.output;
  }

  pid_t agent_pid() const {
    return std::stoi("0" + read_file_if_exists(remote_home / "spawn/pid").value_or(""));
  }

  const fs::path remote_home = folder / "it's a $home";
};

}  // namespace

TEST_CASE("spawn: the agent builds, outlives its master, is restarted, and stops when removed") {
  SpawningFarm farm;
  const SshServer server(farm, "server");
  CHECK_FALSE(has(farm.spawn_on(server), "copied nothing"));
  CHECK(has(farm.spawn_on(server, {"--labels", "a,b", "--executors", "2"}), "copied nothing"));
  CHECK(farm.json({"agents"}).at(0).at("executors") == 2);
  CHECK(steps_output(farm.command({"run", "--labels", "a && b", "--", "sh", "-c",
                                   "echo $NODE_NAME ${LD_LIBRARY_PATH-unset}"})) == "far unset\n");

  const pid_t first = farm.agent_pid();
  farm.start_held_build("held");
  std::vector<pid_t> clients = descendants_of(::getpid());
  std::erase_if(clients, [](pid_t pid) {
    const auto name = result_of([&] { return read_file(fmt::format("/proc/{}/comm", pid)); });
    return !name || name.value() != "ssh\n";
  });
  REQUIRE(clients.size() == 1);
  farm.master().kill();
  CHECK(eventually([&] { return !is_alive(clients.front()); }));
  farm.start_master();
  REQUIRE(eventually([&] { return farm.agent_state("far") == "online"; }));
  REQUIRE(farm.agent_pid() == first);

  ::kill(first, SIGKILL);
  farm.release();
  CHECK(farm.reach("finished", "held").at("result") == "success");
  CHECK(steps_output(farm.log("held")) == "before\nafter\n");
  const pid_t second = farm.agent_pid();
  REQUIRE((second != first && is_alive(second)));

  farm.command({"agents", "remove", "far"});
  CHECK(eventually([&] { return !is_alive(second) && farm.agent_pid() == 0; }));
  CHECK(has(farm.spawn_on(server, {"--direct"}), "copied nothing"));
  CHECK(read_file(farm.remote_home / "spawn/connect") == farm.cluster() + "\n");
}

TEST_CASE("spawn: an unknown host key is shown, a changed one refused, and so is a wrong key") {
  SpawningFarm farm;
  const SshServer server(farm, "server");
  const auto refusal = [&](const Words& words, const std::string& key = "user") {
    const Finished finished = farm.spawn(words, key);
    CHECK(finished.status == 1);
    return finished.errors;
  };
  CHECK(has(refusal({server.address}), server.fingerprint()));
  CHECK(has(refusal({server.address, "--accept-host-key", "SHA256:" + std::string(43, 'A')}),
            "host key is unknown"));
  CHECK(has(refusal({server.address, "--accept-host-key", server.fingerprint()}, "server/host"),
            "refused the master's keys"));
  CHECK(has(refusal({server.address}, "absent"), "not on the master"));

  const std::string port = server.address.substr(server.address.find(':') + 1);
  farm.folder.write("known_hosts",
                    "[127.0.0.1]:" + port + " " + read_file(farm.folder / "user.pub"));
  CHECK(has(refusal({server.address, "--accept-host-key", server.fingerprint()}),
            "host key has changed"));
  CHECK(farm.json({"agents"}).empty());

  fs::remove(farm.folder / "known_hosts");
  farm.folder.write("user.pub", farm.command({"spawn", "--print-key"}));
  farm.spawn_on(server, {}, "");
}

TEST_CASE("spawn: each host that fails gets one sentence, and the others go on") {
  SpawningFarm farm;
  const HeldPort closed;
  const SshServer good(farm, "good");
  const fs::path uname = farm.folder.write("bin/uname", "#!/bin/sh\necho Linux vax\n");
  fs::permissions(uname, fs::owner_all);
  const SshServer foreign(farm, "foreign",
                          fmt::format("PATH={}:$PATH exec sh", uname.parent_path().string()));
  const Finished spawned = farm.spawn(
      {closed.address(), foreign.address, good.address, "-o", "StrictHostKeyChecking=accept-new"});
  INFO(spawned);
  CHECK(spawned.status == 1);
  CHECK(has(spawned.errors, closed.address() + ": the host is unreachable"));
  CHECK(has(spawned.errors, foreign.address + ": the host is Linux vax"));
  CHECK(spawned.output.starts_with(good.address + ": agent"));
  CHECK(farm.json({"agents"}).size() == 1);
  CHECK(has(farm.spawn({good.address, "--name", "second"}).errors, "belongs to another agent"));
}

TEST_CASE("spawn: a login script may say much on standard error") {
  SpawningFarm farm;
  const SshServer server(farm, "server", "head -c 300000 /dev/zero | tr '\\0' x >&2; exec sh");
  farm.spawn_on(server);
}

TEST_CASE("spawn: a full disk is named" * needs("unshare -rm mount -t tmpfs small /mnt")) {
  SpawningFarm farm;
  fs::create_directory(farm.remote_home);
  const std::string mount =
      "unshare -rm sh -c 'mount -t tmpfs -o size=1m small it*home && exec sh'";
  const SshServer server(farm, "server",
                         fmt::format("cd {}; exec {}", farm.folder.path().string(), mount));
  const Finished spawned = farm.spawn({server.address, "--accept-host-key", server.fingerprint()});
  CHECK(spawned.status == 1);
  CHECK_MESSAGE(has(spawned.errors, "disk is full"), spawned);
  CHECK(farm.json({"agents"}).empty());
}

TEST_CASE("spawn: a host in another network namespace reaches the master through SSH alone" *
          needs(isolated + " true")) {
  SpawningFarm farm;
  const SshServer server(farm, "server");
  farm.spawn_on(server, {"-o", fmt::format("ProxyCommand={} /usr/sbin/sshd -i -f {}/config",
                                           isolated, server.folder.string())});
  const std::string seen =
      steps_output(farm.command({"run", "--", "readlink", "/proc/self/ns/net"}));
  CHECK(seen.starts_with("net:"));
  CHECK(seen != fs::read_symlink("/proc/self/ns/net").string() + "\n");
}

TEST_CASE("spawn: no part of an order can pass for an option or a command") {
  for (const std::string host : {"", "-oProxyCommand=x", "-l@host", "user@-host", "a b", "a;b",
                                 "@a", "a:0", "a:65536", "a:", "::1", "[", "[]", "`a`"}) {
    CHECK_THROWS_AS(completed({.host = host}), Error);
  }
  CHECK_THROWS_AS(completed({.host = "a", .remote_home = "two\nlines"}), Error);
  CHECK_THROWS_AS(completed({.host = "a", .jump = "-x"}), Error);
  CHECK_THROWS_AS(completed({.host = "a", .options = {"stricthostkeychecking no"}}), Error);
  CHECK_THROWS_AS(parse_order(R"({"host": "a", "executors": 4294967297})"), Error);
  CHECK_THROWS_AS(parse_order(R"({"hots": "a"})"), Error);
  CHECK(completed({.host = "ci@[::1]:2222"}).name == "__1-2222");
}

}  // namespace drover::test
