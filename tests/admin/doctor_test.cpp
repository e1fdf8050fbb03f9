#include "actors/admin/doctor.hpp"

#include <doctest/doctest.h>

#include "actors/admin/metrics.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

struct Healthy : Examination {
  Healthy() {
    disk_bytes = 100 * gibibyte;
    free_bytes = 50 * gibibyte;
    agents = {{"a", AgentState::online, {"linux"}, 1}};
    waiting = {{Want("linux && a"), {"job", 1}}};
    commits.recent_median = 5ms;
    add("session", R"({"agent": "a", "shortest_round_trip_ms": 40, "recent_reconnections": 1})",
        "master");
    add("log-shipper", R"({"spool_bytes": 10, "spool_limit": 100})");
    add("class-cache", R"({"refetches": 20, "hits": 5000})");
  }

  void add(const std::string& kind, const std::string& state, const std::string& node = "a") {
    actors.emplace_back(
        ActorStatus{.id = node + "/" + kind, .kind = kind, .node = node, .state = state});
  }

  /// Of the only finding.
  std::string problem() const {
    const auto findings = diagnose(*this);
    REQUIRE(findings.size() == 1);
    return findings.front().problem;
  }
};

TEST_CASE_FIXTURE(Healthy, "the doctor finds nothing in a healthy farm, and names each trouble") {
  REQUIRE(diagnose(*this).empty());
  std::string words;
  SUBCASE("slow syncs") {
    log_syncs.recent_median = 127ms;
    words = "127 ms";
  }
  SUBCASE("a sync that hangs") {
    commits.longest_running = 9s;
    words = "has not returned for 9";
  }
  SUBCASE("a full disk") {
    free_bytes = gibibyte;
    words = "nearly full";
  }
  SUBCASE("a full spool") {
    add("log-shipper", R"({"job": "j", "build": 7, "spool_bytes": 99, "spool_limit": 100})");
    words = "spool of j 7 on a";
  }
  SUBCASE("artifacts that can't be stored") {
    add("artifact-writer", R"({"job": "j", "build": 7, "trouble": "no space"})", "master");
    words = "artifacts of j 7 is held up: no space";
  }
  SUBCASE("a silent agent, but not one that has just left") {
    actors.emplace_back(ActorStatus{.id = "left/agent", .node = "left", .answered = false});
    actors.emplace_back(ActorStatus{.id = "a/agent", .node = "a", .answered = false});
    words = "a/agent doesn't answer";
  }
  SUBCASE("a far agent") {
    add("session", R"({"agent": "b", "shortest_round_trip_ms": 240.2})", "master");
    words = "b is far away: a round trip takes 240 ms";
  }
  SUBCASE("a flapping agent") {
    add("session", R"({"agent": "b", "recent_reconnections": 4})", "master");
    words = "b has reconnected 4 times";
  }
  SUBCASE("a label that nobody has") {
    waiting[Want("cuda12")] = {"gpu", 2};
    words = "no online agent matches cuda12";
  }
  SUBCASE("a thrashing cache") {
    add("class-cache", R"({"refetches": 40, "hits": 50})");
    words = "cache of a is too small";
  }
  CHECK(problem() == Mentions{words});
}

TEST_CASE_FIXTURE(Healthy, "a store's trouble is put down to its source, whatever its words") {
  farm.store_trouble = "the bucket of the database";
  for (const auto& [source, kind] : {std::pair{Error::Source::own, "failing-disk"},
                                     {Error::Source::database, "failing-database"},
                                     {Error::Source::bucket, "failing-bucket"}}) {
    farm.store_trouble_source = source;
    REQUIRE(diagnose(*this).size() == 1);
    CHECK(diagnose(*this).front().kind == kind);
  }
}

TEST_CASE_FIXTURE(Healthy, "a bucket whose actor doesn't answer is not up") {
  actors.emplace_back(ActorStatus{.id = "master/storage", .node = "master", .answered = false});
  CHECK(write_metrics(*this) == Mentions{"\ndrover_bucket_up 0\n"});
}

TEST_CASE_FIXTURE(Healthy, "a build that can't start is found behind thousands that can") {
  waiting = survey_queue([](const BuildQuery& query) {
    std::vector<BuildRecord> page;
    for (auto id = to_number(query.before.value_or(BuildId{3001})) - 1;
         id > 0 && page.size() < query.limit; --id) {
      page.push_back({.id = BuildId{id},
                      .name = {"job", id},
                      .attempts = {{.labels = id < 3 ? "cuda12" : ""}}});
    }
    return page;
  });
  CHECK(problem() == Mentions{"job 1 can't start"});
}

TEST_CASE_FIXTURE(Healthy, "a queue that stands still behind held executors is named") {
  agents = {{"a", AgentState::online, {}, 2, 2}};
  waiting = {{Want(""), {"inner", 7}}};
  farm.still_for = std::chrono::seconds(5);
  CHECK(diagnose(*this).empty());
  farm.still_for = std::chrono::minutes(2);
  CHECK(problem() == Mentions{"All 2 executors that inner 7 could use are held"});
}

TEST_CASE_FIXTURE(Healthy, "a trouble that hundreds of agents share takes a few lines") {
  agents.resize(301, {"gone", AgentState::offline});
  const auto findings = diagnose(*this);
  REQUIRE(findings.size() == 5);
  CHECK(findings.back().problem == Mentions{"295 more"});
}

TEST_CASE_FIXTURE(Healthy,
                  "what an agent says of itself can't break the doctor or forge a metric") {
  for (const char* state : {"", "[1]", "7", R"({"hits": "many", "bytes": -1e300, "limit": {}})"}) {
    add("class-cache", state);
  }
  for (const char* masters_own : {"log-writer", "watcher", "mirror", "pool", "session"}) {
    add(masters_own, R"({"trouble": "forged", "recent_reconnections": 9})");
  }
  add("x\"} 1\ndrover_forged", "{}");
  CHECK(diagnose(*this).empty());
  const std::string metrics = write_metrics(*this);
  CHECK(metrics == Mentions{"drover_cache_hits_total{agent=\"a\"} 5000\n"});
  CHECK(metrics.find("\ndrover_forged") == std::string::npos);
}

}  // namespace
}  // namespace drover::test
