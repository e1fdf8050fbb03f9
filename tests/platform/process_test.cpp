#include "actors/platform/process.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>

#include "actors/platform/capture.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using test::eventually;
using test::Scratch;

Command shell(const std::string& script) { return {.arguments = {"/bin/sh", "-c", script}}; }

std::string output_of(Command command) {
  const Scratch scratch;
  const File output(scratch / "output", O_WRONLY | O_CREAT);
  command.output = output.fd();
  Process(command).wait();
  return read_file(output.path());
}

TEST_CASE("a child's status is given as a shell would") {
  CHECK(Process(shell("exit 3")).wait() == 3);
  CHECK(Process(shell("kill -TERM $$")).wait() == 128 + SIGTERM);
}

TEST_CASE("a child doesn't inherit ignored signals") {
  std::signal(SIGPIPE, SIG_IGN);
  CHECK(Process(shell("kill -PIPE $$")).wait() == 128 + SIGPIPE);
}

TEST_CASE_FIXTURE(Scratch, "a child gets its own folder and exactly its own environment") {
  CHECK(output_of({.arguments = {"/bin/pwd"}, .folder = path()}) == path().string() + "\n");
  CHECK(output_of({.arguments = {"/usr/bin/env"}, .environment = {{"A", "b=c d"}}}) == "A=b=c d\n");
}

TEST_CASE("a child may be given a name other than its program's") {
  CHECK(output_of({.arguments = {"alias", "-c", "echo $0"}, .program = "/bin/sh"}) == "alias\n");
}

TEST_CASE_FIXTURE(Scratch, "a child has only the descriptors that its command names") {
  const Fd inheritable(::open("/dev/null", O_RDONLY));
  const Fd high(::fcntl(inheritable.get(), F_DUPFD, 50));
  const File extra(write("extra", "third\n"), O_RDONLY);
  Command command = shell("read line <&3; echo $line; test -e /proc/$$/fd/" +
                          std::to_string(high.get()) + " && echo leaked");
  command.extra = extra.fd();
  CHECK(output_of(command) == "third\n");
}

TEST_CASE("a program that can't start is an error that names it") {
  CHECK_THROWS_WITH(start_process({.arguments = {"/no/such/program"}}),
                    "cannot start /no/such/program: No such file or directory");
}

TEST_CASE("a child has its own session, can be polled and signalled, and goes with its owner") {
  const Pipe never = make_pipe();
  const Command waiting{.arguments = {"/bin/cat"}, .input = never.read.get()};
  Process child(waiting);
  CHECK(::getsid(child.pid()) == child.pid());
  CHECK(!child.poll());
  child.signal(SIGTERM);
  CHECK(eventually([&] { return child.poll() == 128 + SIGTERM; }));

  const pid_t abandoned = Process(waiting).pid();
  CHECK(::kill(abandoned, 0) == -1);
}

TEST_CASE_FIXTURE(Scratch, "descendants are found parents first, whatever their names") {
  Pipe pipe = make_pipe();
  fs::create_symlink("/bin/cat", path() / "a) S 1 (b");
  Command command = shell("/bin/sh -c '\"./a) S 1 (b\"; true'; true");
  command.folder = path();
  command.input = pipe.read.get();
  Process root(command);
  const auto is_named = [](pid_t process, const std::string& name) {
    return read_file_if_exists("/proc/" + std::to_string(process) + "/comm") == name + "\n";
  };
  CHECK(eventually([&] {
    const std::vector<pid_t> found = descendants_of(root.pid());
    return found.size() == 2 && is_named(found[0], "sh") && is_named(found[1], "a) S 1 (b");
  }));
  pipe.write.reset();
  CHECK(root.wait() == 0);
}

TEST_CASE_FIXTURE(Scratch, "a program is the first executable file of its name on the path") {
  write("plain/tool", "");
  write("folder/tool/file", "");
  fs::permissions(write("first/tool", ""), fs::owner_all);
  fs::permissions(write("second/tool", ""), fs::owner_all);
  std::string search_path;
  for (const char* folder : {"missing", "plain", "folder", "first", "second"}) {
    search_path += (path() / folder).string() + ":";
  }
  CHECK(find_program("tool", search_path) == path() / "first/tool");
  CHECK(!find_program("other", search_path));
}

TEST_CASE("the limit on open files can be lowered and raised, and its first value is kept") {
  const std::uint64_t original = raise_open_file_limit();
  const int raised = ::getdtablesize();
  set_open_file_limit(100);
  CHECK(::getdtablesize() == 100);
  CHECK(raise_open_file_limit() == original);
  CHECK(::getdtablesize() == raised);
  set_open_file_limit(original);
}

TEST_CASE("a program that closes its output is still held to its time") {
  const Command command{.arguments = {"/bin/sh", "-c", "exec /bin/sleep 600 >&-"}};
  CHECK(capture(command, "", {100, std::chrono::seconds(1)}, StopSignal()).end ==
        Capture::End::late);
}

TEST_CASE("the boot id is one UUID") { CHECK(boot_id().size() == 36); }

}  // namespace
}  // namespace drover
