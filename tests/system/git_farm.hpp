// A farm with one agent, and a repository "repo" for its git steps. There "file" holds 2 on the
// default branch, trunk, and 1 on the branch side and the tag v1.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/farm.hpp"

namespace drover::test {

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
    return result_of({"run", job_file("job", job.dump())});
  }

  const fs::path workspace = folder / "a/workspaces/job";
};

}  // namespace drover::test
