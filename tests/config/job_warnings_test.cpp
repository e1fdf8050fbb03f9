#include "config/jobs/job_warnings.hpp"

#include <fmt/format.h>

#include "config/jobs/job_file.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

std::string warnings_for(const std::string& keys) {
  const Job job = parse_job_file(keys + "\nsteps: [{sh: 'echo $WORKSPACE ${A}'}]", "job.yaml");
  return fmt::format("{}", fmt::join(warnings_about(job), "\n"));
}

TEST_CASE("a job is warned of a variable that will stay as it is") {
  CHECK(warnings_for("env: {A: $WORKSPACE/x}") == Mentions{"write ${WORKSPACE}"});
  CHECK(warnings_for("env: {A: '${env.WORKSPACE}'}") == Mentions{"write ${WORKSPACE}"});
  CHECK(warnings_for("env: {A: x, B: '${A}/y'}") == Mentions{"env: B: ${A} doesn't get the value"});
  CHECK(warnings_for("env: {A: $BRANCH_NAME}") == Mentions{"write ${BRANCH_NAME}"});
  CHECK(warnings_for("env: {A: x, B: $A/y}") == Mentions{"env: B: ${A} doesn't get the value"});
  CHECK(warnings_for("artifacts: ['out-${BUILD_NUMBER}.zip']") ==
        Mentions{"no variable works here"});
  CHECK(warnings_for("parameters: {P: x}\nfinally: [{git: {url: /r, ref: $P}}]") ==
        Mentions{"write ${P}"});
}

TEST_CASE("a job is warned of globs that are listed as Jenkins lists them") {
  CHECK(warnings_for("artifacts: ['*.jar,*.war']") == Mentions{"list each by itself"});
}

TEST_CASE("a job is warned of a script that was copied from a web page") {
  CHECK(warnings_for("finally: [sh: make\u00a0check]") == Mentions{"no-break space"});
}

TEST_CASE("what works, or may well be meant, gets no warning") {
  CHECK(warnings_for("env: {A: '${WORKSPACE}/x', PATH: '/x:${PATH}', PRICE: $5, HASH: $2a$xyz}")
            .empty());
  CHECK(warnings_for("artifacts: ['*.jar', 'A$B.class']").empty());
}

}  // namespace
}  // namespace drover::test
