#include "tests/support/machine.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/eventually.hpp"

namespace drover::test {
namespace {

std::string search_path() { return current_environment()["PATH"]; }

std::string_view tail(std::string_view text) {
  constexpr std::size_t shown = 2000;
  return text.substr(std::max(text.size(), shown) - shown);
}

Process start_with_files(Command command, const fs::path& input_path, std::string_view input,
                         const File& output, const File& errors) {
  const File input_file(input_path, O_RDWR | O_CREAT);
  input_file.write_at(0, input);
  command.input = input_file.fd();
  command.output = output.fd();
  command.errors = errors.fd();
  return Process(command);
}

/// A process may fork as it is killed, so this goes on until none is left.
void end_descendants() {
  for (auto left = descendants_of(::getpid()); !left.empty(); left = descendants_of(::getpid())) {
    for (const pid_t pid : left) {
      ::kill(pid, SIGKILL);
    }
    for (const pid_t pid : left) {
      ::waitpid(pid, nullptr, 0);
    }
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  return stream << "status " << finished.status << "\noutput: " << tail(finished.output)
                << "\nerrors: " << tail(finished.errors);
}

Program::Program(const fs::path& stem, Command command, std::string_view input)
    : output_(stem.string() + ".out", O_WRONLY | O_CREAT | O_APPEND),
      errors_(stem.string() + ".err", O_WRONLY | O_CREAT | O_APPEND),
      process_(
          start_with_files(std::move(command), stem.string() + ".in", input, output_, errors_)) {}

Finished Program::wait() {
  const bool ended = eventually([this] { return has_ended(); }, std::chrono::seconds(120));
  REQUIRE_MESSAGE(ended, "it is still running, and has said: ", errors());
  return {process_.wait(), output(), errors()};
}

Finished Program::stop() {
  signal(SIGTERM);
  return wait();
}

void Program::kill() {
  signal(SIGKILL);
  process_.wait();
}

Machine::Machine() {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    throw_errno("cannot become a subreaper");
  }
  fs::create_directory(folder / "programs");
  fs::create_directory(folder / "tmp");
}

Machine::~Machine() {
  programs_.clear();
  end_descendants();
}

Program& Machine::start(const Words& arguments, const Environment& variables,
                        std::string_view input) {
  Words command{drover_program().string()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return launch(command, variables, input);
}

Finished Machine::run(const Words& arguments, const Environment& variables,
                      std::string_view input) {
  Finished finished = start(arguments, variables, input).wait();
  programs_.pop_back();  // Tests poll with commands, and each holds two descriptors.
  return finished;
}

std::string Machine::job_file(const std::string& name, std::string_view text) const {
  return folder.write(name + ".json", text).string();
}

void Machine::make_jar(const std::string& name, std::string_view source) {
  const std::string file = folder.write("sources/" + name + ".java", source).string();
  const std::string script = R"(javac -d "$1.classes" "$1" && jar cf "$2" -C "$1.classes" .)";
  const Finished built =
      launch({"/bin/sh", "-c", script, "sh", file, name + ".jar"}, {}, {}).wait();
  REQUIRE_MESSAGE(built.status == 0, built);
}

Program& Machine::launch(Words arguments, Environment variables, std::string_view input) {
  variables.insert({{"PATH", search_path()},
                    {"HOME", folder.path().string()},
                    {"TMPDIR", (folder / "tmp").string()}});
  return programs_.emplace_back(folder / "programs" / std::to_string(++launched_),
                                Command{std::move(arguments), std::move(variables), folder.path()},
                                input);
}

HeldPort::HeldPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(socket_.get(), generic, size) != 0 ||
      ::getsockname(socket_.get(), generic, &size) != 0) {
    throw_errno("cannot take a port");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

std::string steps_output(std::string_view log) {
  std::string printed;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, std::min(log.find('\n'), log.size() - 1) + 1);
    if (!line.starts_with("[drover] ")) {
      printed += line;
    }
    log.remove_prefix(line.size());
  }
  return printed;
}

}  // namespace drover::test
