#include "actors/master/spawn/remote_home.hpp"

#include <fmt/format.h>

#include <sstream>

#include "actors/node/errands/bundle.hpp"
#include "actors/node/tls/certificates.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr std::size_t piece_size = 256 * kibibyte;

/// A process id may have been used again, so the command line must name this home too. A process
/// has no command line for a moment while it executes another program, so `alive` looks twice.
constexpr auto define_running = R"(running() {
  [ -s spawn/pid ] && read -r pid <spawn/pid && grep -qsF -e "$PWD" "/proc/$pid/cmdline"
}
alive() { running || { sleep 0.1 || sleep 1; running; }; }
await_end() {
tries=0
while running && [ $tries -lt "$1" ]; do sleep 0.1 || sleep 1; tries=$((tries + 1)); done
})";

std::string line_of(const std::string& output) { return output.substr(0, output.find('\n')); }

}  // namespace

RemoteHome::RemoteHome(RemoteShell& shell, const SpawnOrder& order, const Digest& authority)
    : shell_(shell),
      order_(order),
      owner_(fmt::format("drover-spawn 1 {} {}", authority.hex(), order.name)) {
  const std::string system = line_of(run("uname -sm"));
  if (const std::string own = "Linux " + machine_architecture(); system != own) {
    throw Error(Error::Kind::conflict,
                fmt::format("the host is {}, and the master's program is for {}; build drover "
                            "there, and start `drover agent`",
                            printable(system), own));
  }
  std::istringstream answer(run(fmt::format(
      R"({running}
      (umask 077; mkdir -p -- {home}); cd -P -- {home}; pwd
      if [ ! -s spawn/identity ] && [ ! -e format ]; then mkdir -p spawn; echo {owner} >spawn/identity; fi
      cat spawn/identity 2>/dev/null || true)",
      fmt::arg("running", define_running), fmt::arg("home", shell_word(order.remote_home)),
      fmt::arg("owner", shell_word(owner_)))));
  std::string owner;
  std::string fingerprint;
  std::getline(answer, path_);
  std::getline(answer, owner);
  std::getline(answer, fingerprint);
  if (owner != owner_) {
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} belongs to another agent or farm; choose another "
                            "--remote-home, or delete it",
                            printable(path_)));
  }
  identity_ = Digest::from_hex(fingerprint);
}

void RemoteHome::install(const std::function<void(std::size_t)>& copied) {
  const BundleManifest& manifest = Bundle::own().manifest();
  const std::string folder = manifest.folder().string();
  // Sizes show what a power cut has left unwritten, and where a broken copy can go on.
  std::string survey = fmt::format("at={0}; [ -d $at ] || at={0}.ssh.part; mkdir -p $at\n", folder);
  for (const BundleFile& file : manifest.files) {
    survey += fmt::format("[ -x $at/{0} ] && [ $(wc -c <$at/{0}) = {1} ] || echo '<{0}>'\n",
                          file.name, file.size);
  }
  const std::string missing = run(survey);
  for (const BundleFile& file : manifest.files) {
    if (missing.find("<" + file.name + ">") == std::string::npos) {
      continue;
    }
    shell_.begin(fmt::format(R"(rm -f $at/{0}
        head -c {1} >$at/{0} && [ $(wc -c <$at/{0}) = {1} ] || {{ rm -f $at/{0}; exit 1; }}
        chmod 755 $at/{0})",
                             file.name, file.size));
    for (std::uint64_t offset = 0; offset < file.size; offset += piece_size) {
      const std::string piece = Bundle::own().file(file.name).read_at(offset, piece_size);
      shell_.write(piece);
      copied(piece.size());
    }
    shell_.finish();
  }
  run(fmt::format("[ -d {0} ] || mv $at {0}", folder));
}

void RemoteHome::enrol(const std::function<Enrolment(const std::string&)>& sign) {
  const std::string end = "-----END CERTIFICATE REQUEST-----\n";
  shell_.begin(fmt::format(R"({} enrol --home "$PWD" --name {})", program(), order_.name));
  const Enrolment given = sign(shell_.read_until(end) + end);
  for (const std::string& part : {given.certificate, given.authority, given.cluster}) {
    shell_.write(part + '\0');
  }
  shell_.finish();
  identity_ = fingerprint_of(given.certificate);
  run(fmt::format(R"(printf '%s\n' {} {} >spawn/new; mv spawn/new spawn/identity
      sync spawn/identity spawn 2>/dev/null || true)",
                  shell_word(owner_), identity_->hex()));
}

std::string RemoteHome::caller() { return line_of(run(R"(echo "${SSH_CONNECTION%% *}")")); }

void RemoteHome::point_at(const Address& master) {
  run(fmt::format(R"(printf '%s\n' {} >spawn/new; mv spawn/new spawn/connect)",
                  shell_word(master.text())));
}

void RemoteHome::start_agent() {
  const std::string labels = fmt::format("--labels={}", fmt::join(order_.labels, ","));
  // With no terminal and none of the connection's streams, it outlives the connection.
  run(fmt::format(
      R"([ ! -s spawn/agent.log ] || mv spawn/agent.log spawn/agent.log.1
      ({} agent --config /dev/null --home "$PWD" --connect-file "$PWD/spawn/connect" \
        --executors {} {} </dev/null >>spawn/agent.log 2>&1 & echo $! >spawn/pid))",
      program(), order_.executors, order_.labels.empty() ? "" : shell_word(labels)));
}

bool RemoteHome::is_agent_running() { return !run("if alive; then echo yes; fi").empty(); }

void RemoteHome::await_departure() { run("await_end 50"); }

void RemoteHome::stop_agent() {
  run(R"(if running; then kill "$pid" || true; fi
await_end 100
if running; then kill -9 "$pid" || true; fi
      rm -f spawn/pid)");
}

std::string RemoteHome::last_words() {
  return printable(line_of(run("tail -n 1 spawn/agent.log 2>/dev/null || true")));
}

void RemoteHome::watch_agent() {
  // The agent is no child of this shell, so only looking tells. The loop ends with the shell.
  shell_.write(R"sh((set +e; looks=0
while kill -0 $$ && alive; do
  sleep 1 >/dev/null; looks=$(((looks + 1) % 60))
  if [ $looks = 0 ] && [ "$(wc -c <spawn/agent.log)" -gt 4194304 ]; then
    cp spawn/agent.log spawn/agent.log.1; : >spawn/agent.log
  fi
done
echo ended) </dev/null 2>/dev/null & watch=$!
)sh");
  is_watching_ = true;
}

std::string RemoteHome::run(const std::string& script) {
  if (std::exchange(is_watching_, false)) {
    shell_.run("{ kill $watch; wait $watch; } 2>/dev/null || true");
  }
  return shell_.run(script);
}

std::string RemoteHome::program() const {
  std::string command;
  for (const std::string& word : bundle_command(path_ / Bundle::own().manifest().folder())) {
    command += shell_word(word) + " ";
  }
  return command;
}

}  // namespace drover
