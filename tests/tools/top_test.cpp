// top's model and layout, without a terminal.
#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <cwchar>
#include <nlohmann/json.hpp>

#include "tools/top/gauges.hpp"
#include "tools/top/screen.hpp"

namespace drover::top {
namespace {

using namespace std::chrono_literals;

struct InUtf8 {
  InUtf8() { REQUIRE(std::setlocale(LC_CTYPE, "C.UTF-8") != nullptr); }
  ~InUtf8() { std::setlocale(LC_CTYPE, "C"); }
};

std::wstring text_of(const Line& line) {
  std::wstring text;
  for (const Span& span : line.spans()) {
    text += span.text;
  }
  return text;
}

Json actor(const std::string& id, int messages, int mailbox = 0) {
  Json json = Json::parse(R"({"kind": "k", "node": "n", "parent": null, "slowest_handler_us": 0,
      "restarts": 0, "last_crash": null, "answered": true, "state": {}})");
  json.update({{"id", id}, {"doing", id}, {"messages", messages}, {"mailbox", mailbox}});
  return json;
}

Json activity(int uptime_ms, int log_bytes, int syncs, int sync_ms) {
  return {{"uptime_ms", uptime_ms}, {"log_bytes", log_bytes}, {"log_lag_bytes", 0},
          {"syncs", syncs},         {"sync_ms", sync_ms},     {"commits", 0},
          {"commit_ms", 0}};
}

TEST_CASE_FIXTURE(InUtf8, "top keeps no control code, and never shows half a character") {
  CHECK(text_of(Line("a\x1b[2J\xc2\x9b\xc0\x9b\xff\né")) == L"a?[2J????é");
  CHECK(text_of(Line("日本語").fitted(4)) == L"日 …");
  CHECK(text_of(Line("日本語").slice(1, 3)) == L" 本");
}

TEST_CASE_FIXTURE(InUtf8, "top's sparklines scale to what they show, and fall back on ASCII") {
  const Series series{1000, 7, std::nullopt, 0, 3};
  CHECK(text_of(sparkline(series, 4)) == L"▇▁▁▄");
  std::setlocale(LC_CTYPE, "C");
  CHECK(text_of(sparkline(series, 4)) == L"#__-");
}

TEST_CASE("top takes rates between polls, but not across a restart of the master") {
  Model model;
  for (const Json& poll : {activity(5000, 100, 1, 9), activity(7000, 700, 5, 29),
                           activity(1000, 0, 0, 0), activity(2000, 50, 0, 0)}) {
    model.take_activity(poll);
  }
  CHECK(model.log_rate == Series{300, 50});
  CHECK(model.sync_ms == Series{5, std::nullopt});
}

TEST_CASE("top ranks actors by their present rate, and a selection stays with its row") {
  Model model;
  Pane pane(model.tables[actors_pane]);
  const Clock::time_point start;
  model.take_actors({actor("old", 9000), actor("new", 0)}, start);
  model.take_actors({actor("old", 9002, 4), actor("new", 30)}, start + 2s);
  CHECK(pane.selected()->key == "new");
  CHECK(pane.selected()->cells[1].text == "15.0");
  pane.move(1);
  pane.shift_order(1);
  CHECK(pane.rows().front()->key == "old");
  CHECK(pane.selected()->key == "old");
}

TEST_CASE("top asks for the stages of running pipelines in turn, the longest unheard first") {
  Json builds = Json::array();
  for (const char* job : {"a", "b", "c", "plain"}) {
    builds.push_back({{"job", job}, {"number", 1}, {"state", "running"}, {"pipeline", true}});
  }
  builds.back()["pipeline"] = false;
  Model model;
  Clock::time_point now;
  std::string turns;
  for (int poll = 0; poll < 3; ++poll) {
    for (const std::string& path : model.due_pipelines(builds, 2)) {
      model.take_progress(path, Json::array(), now += 1s);
      turns += path.at(std::string_view("/jobs/").size());
    }
  }
  CHECK(turns == "abcabc");
}

TEST_CASE("top tells an unstable build from one that passed and one that failed") {
  const auto tone_of = [](const char* result) {
    return state_of({{"id", 1}, {"result", result}}).tone;
  };
  CHECK(tone_of("unstable") != tone_of("success"));
  CHECK(tone_of("unstable") != tone_of("failure"));
}

TEST_CASE("top shows a log as a terminal would leave it, within bounds") {
  cli::ShownLines tail;
  for (const char byte : std::string("\x1b[1;31mred\x1b(B\x1b[m\r\n1%\r2%\n\x1b]0;title\aa\tb")) {
    tail.append({&byte, 1});
  }
  CHECK(tail.lines() == std::deque<std::string>{"red", "2%", "a       b"});
  tail.append(std::string(cli::ShownLines::line_limit, '\n') + std::string(9000, 'x'));
  CHECK(tail.lines().size() == cli::ShownLines::line_limit);
  CHECK(tail.lines().back().size() == cli::ShownLines::line_size_limit);
  CHECK(tail.dropped() == 3);
}

TEST_CASE_FIXTURE(InUtf8, "top fills a screen of any size exactly, whatever the names and keys") {
  CHECK(rc::check([](const std::vector<std::string>& names) {
    Model model;
    Json actors = Json::array();
    for (const std::string& name : names) {
      actors.push_back(actor(name, 0));
    }
    model.heard_at = Clock::now();
    model.take_actors(actors, Clock::now());
    model.tables[builds_pane].rows = {
        {"path", std::vector<Cell>(model.tables[builds_pane].columns.size())}};
    Screen screen(model);
    const std::string keys{up,     down,  left, right, page_down, home, end, tab, enter,
                           escape, erase, '/',  '4',   'z',       'r',  '?', 's'};
    for (int turn = 0; turn < 12; ++turn) {
      screen.press(Key{*rc::gen::elementOf(keys)});
      const int width = *rc::gen::resize(100, rc::gen::inRange(1, 120));
      const int height = *rc::gen::resize(100, rc::gen::inRange(1, 30));
      const Lines picture = screen.draw(width, height, Clock::now());
      RC_ASSERT(std::ssize(picture) == height);
      for (const Line& line : picture) {
        RC_ASSERT(::wcswidth(text_of(line).c_str(), SIZE_MAX) == width);
      }
    }
  }));
}

}  // namespace
}  // namespace drover::top
