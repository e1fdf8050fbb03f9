#include "config/schedule.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>
#include <set>

#include "config/jobs/job_file.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

Timestamp utc(const std::string& text) {
  Timestamp moment;
  REQUIRE(cctz::parse("%Y-%m-%d %H:%M", text, cctz::utc_time_zone(), &moment));
  return moment;
}

/// The next firings, in UTC.
std::string firings(const Triggers& triggers, const std::string& from, int count,
                    const std::string& job = "job") {
  const Schedule schedule(triggers, job);
  std::string text;
  for (Timestamp moment = utc(from); count > 0; --count) {
    moment = schedule.next_after(moment);
    text += cctz::format(count > 1 ? "%Y-%m-%d %H:%M, " : "%Y-%m-%d %H:%M", moment,
                         cctz::utc_time_zone());
  }
  return text;
}

std::vector<CronLine> lines(std::string_view text) { return Cron::parse(text, "job").lines; }

Job job_with(const std::string& keys) {
  return parse_job_file("{\"steps\": [{\"sh\": \"true\"}],\n" + keys + "}", "job.json");
}

TEST_CASE("cron: H takes the values that it takes in Jenkins") {
  const auto next = [](const std::string& cron, const std::string& job) {
    return firings({cron, "UTC"}, "2013-03-21 16:21", 1, job);
  };
  CHECK(next("H 17 * * *", "stuff") == "2013-03-21 17:56");
  CHECK(next("@hourly", "junk") == "2013-03-21 17:20");
  CHECK(next("H H(12-13) * * *", "stuff") == "2013-03-22 13:56");
  CHECK(next("H/15 * * * *", "stuff") == "2013-03-21 16:26");
}

TEST_CASE("cron: H spreads jobs over all of its range, and no further") {
  CronLine all;
  for (int job = 0; job < 500; ++job) {
    const CronLine line = Cron::parse("H(10-29)/10 H H * H", std::to_string(job)).lines.at(0);
    CHECK(line.minutes.count() == 2);
    all.minutes |= line.minutes;
    all.days |= line.days;
    all.weekdays |= line.weekdays;
  }
  CHECK(all.minutes == lines("10-29 * * * *")[0].minutes);
  CHECK(all.days == lines("* * 1-28 * *")[0].days);
  CHECK(all.weekdays.count() == 7);
}

TEST_CASE("cron: ranges, steps, aliases and comments mean what they spell") {
  CHECK(lines("*/20 1-7/3,9 */10 1-2 5-7") == lines("0,20,40 1,4,7,9 1,11,21,31 1,2 0,5,6"));
  CHECK(lines("# nightly\r\n\r\n  @midnight \r\n") == lines("H\tH(0-2) * * *"));
  CHECK(firings({"TZ=Asia/Tokyo\n0 9 * * *\n30 8 * * *"}, "2026-01-01 12:00", 2) ==
        "2026-01-01 23:30, 2026-01-02 00:00");
}

TEST_CASE("cron: both kinds of day must match, however long that takes") {
  CHECK(firings({"0 0 13 * 5", "UTC"}, "2026-04-01 00:00", 1) == "2026-11-13 00:00");
  CHECK(firings({"0 0 29 2 0", "UTC"}, "2088-03-01 00:00", 1) == "2128-02-29 00:00");
}

TEST_CASE("cron: a skipped time fires once, and so does a repeated one") {
  CHECK(firings({"15,45 2 * * *", "Europe/Paris"}, "2026-03-28 12:00", 2) ==
        "2026-03-29 01:00, 2026-03-30 00:15");
  CHECK(firings({"30 2 * * *", "Europe/Paris"}, "2026-10-24 12:00", 2) ==
        "2026-10-25 00:30, 2026-10-26 01:30");
  CHECK(firings({"30 * * * *", "Europe/Paris"}, "2026-10-25 00:00", 3) ==
        "2026-10-25 00:30, 2026-10-25 01:30, 2026-10-25 02:30");
}

bool matches(const CronLine& line, cctz::civil_minute time) {
  const auto has = [](const CronLine::Values& values, std::int64_t value) {
    return values[static_cast<std::size_t>(value)];
  };
  const cctz::civil_day a_sunday(2000, 1, 2);
  return has(line.minutes, time.minute()) && has(line.hours, time.hour()) &&
         has(line.days, time.day()) && has(line.months, time.month()) &&
         has(line.weekdays, (cctz::civil_day(time) - a_sunday) % 7);
}

/// Watches a clock on the wall, minute by minute.
std::set<Timestamp> watch(const CronLine& line, cctz::time_zone zone, Timestamp from,
                          Timestamp to) {
  std::set<Timestamp> fired;
  cctz::civil_minute latest(cctz::convert(from, zone));
  for (Timestamp moment = from + 1min; moment < to; moment += 1min) {
    const cctz::civil_minute shown(cctz::convert(moment, zone));
    bool fires = line.names_every_hour() && matches(line, shown);
    while (latest < shown) {
      fires = matches(line, ++latest) || fires;
    }
    if (fires) {
      fired.insert(moment);
    }
  }
  return fired;
}

TEST_CASE("cron: any schedule agrees with watching the clock, around any change of the clocks") {
  const std::vector<std::pair<std::string, std::string>> changes{
      {"Europe/Paris", "2026-03-29 01:00"},        {"Europe/Paris", "2026-10-25 01:00"},
      {"America/Havana", "2024-03-10 05:00"},      {"America/Havana", "2024-11-03 05:00"},
      {"Australia/Lord_Howe", "2024-04-06 15:00"}, {"Australia/Lord_Howe", "2024-10-05 15:30"},
      {"Pacific/Apia", "2011-12-30 10:00"},        {"Asia/Kathmandu", "2024-02-29 00:00"}};
  std::mt19937 random(doctest::getContextOptions()->rand_seed);
  const auto any = [&](const std::vector<std::string_view>& choices) {
    return choices[random() % choices.size()];
  };
  std::size_t compared = 0;
  for (int round = 0; round < 160; ++round) {
    const auto& [zone, change] = changes[random() % changes.size()];
    const std::string job = std::to_string(random());
    const std::string cron = fmt::format(
        "{} {} {} * {}", any({"*", "0", "H", "H/7", "0,30,59"}), any({"*", "0-3", "H(0-3)", "H/2"}),
        any({"*", "*", "*/2", "H/2"}), any({"*", "*", "5-7", "H/2"}));
    INFO(cron, " for ", job, " around ", change);
    const Timestamp middle = utc(change);
    const auto fired =
        watch(Cron::parse(cron, job).lines.at(0), find_time_zone(zone), middle - 4h, middle + 30h);
    const Schedule schedule({cron, zone}, job);
    for (Timestamp moment = middle - 3h; moment < middle + 3h; moment += 30s * (random() % 40)) {
      const auto next = fired.upper_bound(moment);
      compared += next == fired.end() ? 0 : 1;
      REQUIRE(std::min(schedule.next_after(moment), middle + 30h) ==
              (next == fired.end() ? middle + 30h : *next));
    }
  }
  CHECK(compared > 1000);
}

TEST_CASE("cron: a wrong trigger is refused with its line and its fault") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("cron": "0 0 30 2 *")", "can never fire"},
      {R"("cron": "# off")", "can never fire"},
      {R"("cron": "0 0 * * * *")", "5 fields"},
      {R"("cron": "60 * * * *")", R"(the minute "60" must be from 0 to 59)"},
      {R"("cron": "0 H(20-24) * * *")", "from 0 to 23"},
      {R"("cron": "0 22-2 * * *")", "write 22-23,0-2"},
      {R"("cron": "*/0 * * * *")", "step of 0"},
      {R"("cron": "H/61 * * * *")", "step of 61"},
      {R"("cron": "0 0 * * MON")", "made of numbers"},
      {R"("cron": "99999999999 * * * *")", "made of numbers"},
      {R"("cron": "@dayly")", R"(did you mean "@daily"?)"},
      {R"("cron": "@daily\nTZ=UTC")", "must come first"},
      {R"("cron": "TZ=UTC\n@daily", "time_zone": "Asia/Tokyo")", "keep one"},
      {R"("cron": "TZ=Mars/Olympus\n@daily")", "unknown time zone"},
      {R"("time_zone": "Europe")", "unknown time zone"},
      {R"("time_zone": "../zoneinfo/UTC")", "unknown time zone"},
      {R"("cron": ")" + std::string(5000, ' ') + '"', "limit of 4096"},
      {R"("after": ["a b"])", "after[0]"}};
  for (const auto& wrong : cases) {
    const std::string message = refusal([&] { job_with(wrong.first); });
    CHECK(message == Mentions{"job.json:2: "});
    CHECK(message == Mentions{wrong.second});
  }
}

TEST_CASE("cron: triggers survive the way from a file through a definition") {
  const Job job = job_with(R"("cron": ["@daily", "@weekly"], "time_zone": "UTC", "after": "lib")");
  CHECK(parse_definition(write_definition(job)).triggers ==
        Triggers{"@daily\n@weekly", "UTC", {After{"lib"}}});
}

}  // namespace
}  // namespace drover::test
