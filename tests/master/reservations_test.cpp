#include <doctest/doctest.h>

#include "actors/master/scheduling/forecast.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// The agents a and b each run one of the first two builds of "job", which takes two seconds.
struct Busy : BuildQueue {
  Busy() {
    for (const std::string name : {"a", "b"}) {
      admit({name}, now);
      update({name, true, {}, 1}, now);
    }
    const AttemptId earlier = submit();
    next(now);
    vacate(earlier, true, now += 2s);
    for (int count = 0; count < 8; ++count) {
      submit();
    }
    start();
    start();
  }

  AttemptId submit(const std::string& job = "job", Claims claims = {}) {
    const AttemptId id{++last_id};
    add({{BuildId{last_id}, {job, last_id}, std::move(claims)}, {{id}}});
    return id;
  }
  Placement start() {
    const Placement placement = next(now).value();
    return runs[placement.agent] = placement;
  }
  Placement end_on(const std::string& agent) {
    vacate(runs.at(agent).id, true, now);
    return start();
  }
  Reservations::Change forecast() {
    return reservations().change_to(forecast_starts(*this, now)).value_or(Reservations::Change());
  }
  Reservations::Change reserve() {
    auto change = forecast();
    reservations().note_committed();
    return change;
  }

  Time now;
  std::uint64_t last_id = 0;
  std::map<std::string, Placement> runs;
};

TEST_CASE_FIXTURE(Busy, "the next builds are reserved for the agents that will soon be free") {
  const auto made = reserve().made;
  REQUIRE(made.size() == 2);
  CHECK(forecast().made.empty());
  now += 2s;
  for (const Placement& reserved : {made[1], made[0]}) {
    const Placement placement = end_on(reserved.agent);
    CHECK(placement.id == reserved.id);
    CHECK(placement.is_reserved);
  }
  CHECK(reservations().size() == 0);
}

TEST_CASE_FIXTURE(Busy, "a reservation counts only once committed, and only for its ledger") {
  const auto made = forecast().made;
  CHECK(!end_on(made.at(0).agent).is_reserved);
  reservations().note_committed();
  update({made.at(1).agent, true, {}, 1, false, "", "rebooted"}, now);
  CHECK(!end_on(made.at(1).agent).is_reserved);
}

TEST_CASE_FIXTURE(Busy, "a build is not passed over for long, even if its agent never frees") {
  const Placement first = reserve().made.at(0);
  const std::string other = first.agent == "a" ? "b" : "a";
  for (const Time start = now; end_on(other).id != first.id; now += 1s) {
    REQUIRE(now - start < horizon);
    reserve();
  }
  CHECK(!runs.at(other).is_reserved);
}

TEST_CASE_FIXTURE(Busy, "a higher priority goes before what is reserved") {
  reserve();
  put_job({.job = "urgent", .priority = 1});
  const AttemptId urgent = submit("urgent");
  CHECK(end_on("b").id == urgent);
}

TEST_CASE_FIXTURE(Busy, "reservations go when they can no longer come true") {
  reserve();
  SUBCASE("paused") { pause(true); }
  SUBCASE("disabled") { put_job({.job = "job", .enabled = false}); }
  SUBCASE("limited") { put_job({.job = "job", .max_concurrent = 5}); }
  SUBCASE("overdue") { now += 1min; }
  SUBCASE("the agents leave") {
    drain("a", true);
    update({"b", false}, now);
  }
  CHECK(forecast().dropped.size() == 2);
  CHECK(reservations().size() == 0);
}

TEST_CASE_FIXTURE(Busy, "nothing is reserved that takes a lock or a disposable agent") {
  admit({"once"}, now);
  update({"once", true, {}, 1, true}, now);
  CHECK(prospect(submit(), "a"));
  CHECK(!prospect(submit(), "once"));
  const AttemptId locked = submit("job", {.lock = "db"});
  next(now);
  CHECK(!prospect(locked, "a"));
}

}  // namespace
}  // namespace drover
