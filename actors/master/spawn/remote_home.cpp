#include "actors/master/spawn/remote_home.hpp"

#include <fmt/format.h>

#include <sstream>

#include "actors/node/bundle.hpp"
#include "actors/node/certificates.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr std::size_t piece_size = 256 * kibibyte;

/// A process id may have been used again, so the command line must name this home too.
constexpr auto define_running = R"(running() {
  [ -s spawn/pid ] && read -r pid <spawn/pid && grep -qsF -e "$PWD" "/proc/$pid/cmdline"
})";

std::string line_of(const std::string& output) { return output.substr(0, output.find('\n')); }

}  // namespace

RemoteHome::RemoteHome(RemoteShell& shell, const SpawnOrder& order, const Digest& authority)
    : shell_(shell),
      order_(order),
      owner_(fmt::format("drover-spawn 1 {} {}", authority.hex(), order.name)) {
  const std::string system = line_of(shell_.run("uname -sm"));
  if (const std::string own = "Linux " + machine_architecture(); system != own) {
    throw Error(Error::Kind::conflict,
                fmt::format("the host is {}, and the master's program is for {}; build drover "
                            "there, and start `drover agent`",
                            printable(system), own));
  }
  std::istringstream answer(shell_.run(fmt::format(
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
  const std::string missing = shell_.run(survey);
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
  shell_.run(fmt::format("[ -d {0} ] || mv $at {0}", folder));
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
  shell_.run(fmt::format(R"(printf '%s\n' {} {} >spawn/new; mv spawn/new spawn/identity
      sync spawn/identity spawn 2>/dev/null || true)",
                         shell_word(owner_), identity_->hex()));
}

std::string RemoteHome::caller() { return line_of(shell_.run(R"(echo "${SSH_CONNECTION%% *}")")); }

void RemoteHome::point_at(const Address& master) {
  shell_.run(fmt::format(R"(printf '%s\n' {} >spawn/new; mv spawn/new spawn/connect)",
                         shell_word(master.text())));
}

void RemoteHome::start_agent() {
  const std::string labels = fmt::format("--labels={}", fmt::join(order_.labels, ","));
  // With no terminal and none of the connection's streams, it outlives the connection.
  shell_.run(fmt::format(
      R"([ ! -s spawn/agent.log ] || mv spawn/agent.log spawn/agent.log.1
      ({} agent --config /dev/null --home "$PWD" --connect-file "$PWD/spawn/connect" \
        --executors {} {} </dev/null >>spawn/agent.log 2>&1 & echo $! >spawn/pid))",
      program(), order_.executors, order_.labels.empty() ? "" : shell_word(labels)));
}

bool RemoteHome::is_agent_running() {
  // A process has no command line for a moment while it executes another program.
  return !shell_.run("if running || { sleep 0.1 || sleep 1; running; }; then echo yes; fi").empty();
}

void RemoteHome::stop_agent() {
  shell_.run(R"(if running; then kill "$pid" || true; fi
      tries=0
      while running && [ $tries -lt 100 ]; do sleep 0.1 || sleep 1; tries=$((tries + 1)); done
      if running; then kill -9 "$pid" || true; fi
      rm -f spawn/pid)");
}

std::string RemoteHome::last_words() {
  return printable(line_of(shell_.run("tail -n 1 spawn/agent.log 2>/dev/null || true")));
}

void RemoteHome::trim_log() {
  shell_.run(R"(if [ -f spawn/agent.log ] && [ $(wc -c <spawn/agent.log) -gt 4194304 ]; then
      cp spawn/agent.log spawn/agent.log.1 || true; : >spawn/agent.log; fi)");
}

std::string RemoteHome::program() const {
  std::string command;
  for (const std::string& word : bundle_command(path_ / Bundle::own().manifest().folder())) {
    command += shell_word(word) + " ";
  }
  return command;
}

}  // namespace drover
