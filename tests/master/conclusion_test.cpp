#include "actors/master/builds/conclusion.hpp"

#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

LogStatus durable(std::uint64_t size) { return {.durable = ByteOffset{size}}; }

/// The steps have succeeded, with a log of 100 bytes and an archive of 500.
struct Ended : Conclusion {
  Ended() {
    note_end({.ended = true, .sizes = {{ByteOffset{100}, ByteOffset{500}}}});
    note_stored(StreamKind::log, durable(100));
    note_stored(StreamKind::artifacts, durable(500));
  }
};

TEST_CASE_FIXTURE(Ended, "a result stands if all has come, even from an agent that then left") {
  CHECK(!settle_for({{ByteOffset{100}, ByteOffset{500}}}, "it has it all"));
  CHECK(settle_for({}, "it left"));
  CHECK(ending().outcome == Outcome{});
  CHECK(ending().artifact_bytes == 500);
}

TEST_CASE_FIXTURE(Ended, "a build is lost if a part of its artifacts or its log never comes") {
  CHECK(settle_for({{ByteOffset{60}, ByteOffset{400}}}, "it rebooted"));
  CHECK(awaited(StreamKind::log) == ByteOffset{60});
  CHECK(awaited(StreamKind::artifacts) == ByteOffset{});
  note_stored(StreamKind::artifacts, durable(400));
  CHECK(ending().outcome ==
        Outcome::lost("it rebooted, so the artifacts are missing; the steps had ended in success"));
  CHECK(ending().artifact_bytes == 0);
  note_stored(StreamKind::log, durable(60));
  CHECK(ending().outcome.why == Mentions{"the log is incomplete"});
}

TEST_CASE_FIXTURE(Ended, "a build fails, and keeps no artifacts, if its archive is unsound") {
  note_verdict({{{"", "a sum is wrong"}}});
  CHECK(ending().outcome.result == BuildResult::failure);
  CHECK(ending().outcome.why == Mentions{"refused, as a sum is wrong"});
  CHECK(ending().artifact_bytes == 0);
}

TEST_CASE("an agent can hand on only the outputs that the stage declares, and only as text") {
  Conclusion conclusion;
  conclusion.note_end({.outputs = {{"A", "1"}, {"B", std::string(1, '\0')}, {"LD_PRELOAD", "x"}}},
                      {"A", "B"});
  CHECK(conclusion.ending().outputs == Variables{{"A", "1"}});
}

}  // namespace
}  // namespace drover::test
