// The keys `source`, `notify` and `after`, and job files in a repository.

#include <doctest/doctest.h>

#include "config/git_url.hpp"
#include "config/jobs/job_file.hpp"
#include "config/jobs/repository_file.hpp"
#include "config/stages/graph.hpp"
#include "tests/support/refusal.hpp"

namespace drover {
namespace {

using test::Mentions;

Job yaml_job(const std::string& lines) { return parse_job_file(lines, "job.yaml"); }

std::string refusal_of(const std::string& lines) {
  return test::refusal([&] { yaml_job("steps: [sh: make]\n" + lines); });
}

TEST_CASE("each way to spell a repository gives the same forge") {
  for (const char* url :
       {"https://github.com/shop/service", "https://me@github.com/shop/service.git/",
        "git@github.com:shop/service.git", "ssh://git@github.com:22/shop/service"}) {
    const Job job = yaml_job("steps: [sh: make]\nsource: {forge: {kind: github}, url: '" +
                             std::string(url) + "'}");
    CHECK(job.source->forge->api == "https://api.github.com");
    CHECK(job.source->forge->repository == "shop/service");
    CHECK(parse_definition(write_definition(job)) == job);
  }
  CHECK(site_of("https://me:word@chat.example.org:8443?key=a/b") ==
        "https://chat.example.org:8443");
}

TEST_CASE("a wrong source or notification is refused with its cause") {
  CHECK(refusal_of("source: {url: 'ext::sh -c x'}") == Mentions{"name a repository as git does"});
  CHECK(refusal_of("source: {url: '-oProxyCommand=x:y'}") == Mentions{"name a repository"});
  CHECK(refusal_of("source: {url: 'https://a:b@host/x'}") == Mentions{"take the password out"});
  CHECK(refusal_of("source: {url: /x, poll: 10ms}") == Mentions{"at least 1s"});
  CHECK(refusal_of("source: {url: /x, branches: '*/main'}") == Mentions{"the name alone"});
  CHECK(refusal_of("source: {url: /x, file: .drover.yaml}") == Mentions{"move them there"});
  CHECK(refusal_of("source: {url: /x, credentials: A}\nsecrets: [A]") == Mentions{"no step may"});
  CHECK(refusal_of("notify: {on: failure}") == Mentions{"give one of"});
  CHECK(refusal_of("notify: {email: 'a@b, c@d'}") == Mentions{"one plain address"});
  CHECK(refusal_of("notify: {url: 'file:///etc/passwd'}") == Mentions{"http://"});
}

TEST_CASE("a repository's env is laid over the job's once, and a stage's over both") {
  const Job own = yaml_job("source: {url: /x, file: ci.yaml}\nenv: {A: job, PATH: '/opt:${PATH}'}");
  const Graph graph(with_repository_file(own,
                                         "env: {A: file}\nstages: [{name: s, steps: [sh: make]}, "
                                         "{name: t, env: {B: b}, steps: [sh: make]}]"));
  Variables expected{{"A", "file"}, {"PATH", "/opt:${PATH}"}};
  CHECK(graph.work_of(0, {}).environment == expected);
  expected["B"] = "b";
  CHECK(graph.work_of(1, {}).environment == expected);
}

TEST_CASE("a repository's file can't steer the job's labels or limits") {
  const Job own = yaml_job(
      "source: {url: /x, file: ci.yaml, locks: db}\nlabels: '${POOL}'\nparameters: {POOL: a}\n"
      "timeout: 1h");
  const Job job =
      with_repository_file(own,
                           "parameters: {POOL: b}\ntimeout: 9h\n"
                           "stages: [{name: s, labels: x || y, lock: db, steps: [sh: make]}]");
  CHECK(job.default_parameters() == Variables{{"POOL", "a"}});
  CHECK(test::refusal([&] {
          with_repository_file(own, R"x(parameters: {A: "a'", B: "'prod"}
stages: [{name: s, labels: "'${A}) || (${B}'", steps: [sh: make]}])x");
        }) == Mentions{"can't have quotes"});
  CHECK(job.timeout == std::chrono::hours(1));
  CHECK(job.stages.at(0).labels == "(${POOL}) && (x || y)");
  CHECK(test::refusal([&] {
          with_repository_file(own, "stages: [{name: s, matrix: {POOL: b}, steps: [sh: make]}]");
        }) == Mentions{"ci.yaml:1"});
  CHECK(test::refusal([&] {
          with_repository_file(own, "labels: 'x) || (y'\nsteps: [sh: make]");
        }) == Mentions{"ci.yaml:1"});
}

}  // namespace
}  // namespace drover
