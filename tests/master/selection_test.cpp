// Which refs get builds, for any series of pushes.

#include "actors/master/triggers/selection.hpp"

#include <doctest/doctest.h>

#include <random>

#include "actors/master/outbox/message.hpp"
#include "actors/master/triggers/preparation.hpp"
#include "tests/support/refusal.hpp"

namespace drover {
namespace {

using Names = std::vector<std::string>;

WatchedJob watching(const Source& source) {
  WatchedJob watched{.knows_old_refs = true};
  watched.job.source = source;
  return watched;
}

TEST_CASE("a listing peels tags, and leaves out names that can't be shown") {
  const Listing listing = Listing::parse(
      "ref: refs/heads/trunk\tHEAD\nc1\tHEAD\nc1\trefs/heads/trunk\nc2\trefs/heads/\xff\n"
      "ref: refs/remotes/o/x\trefs/remotes/o/HEAD\nt1\trefs/tags/v1\nc3\trefs/tags/v1^{}\n");
  CHECK(listing.default_branch == "refs/heads/trunk");
  CHECK(listing.heads == Heads{{"refs/heads/trunk", "c1"}, {"refs/tags/v1", "c3"}});
}

TEST_CASE("no branch can stand in for a commit or a pull request") {
  const std::string commit(40, 'a');
  const Listing listing{
      {{"refs/heads/" + commit, "x"}, {"refs/heads/PR-1", "x"}, {"refs/pull/1/head", "y"}}};
  CHECK(resolve_ref(listing, commit) == commit);
  CHECK(resolve_ref(listing, "PR-1") == "refs/pull/1/head");
  CHECK(test::refusal([&] { resolve_ref(listing, ""); }) == test::Mentions{"no default branch"});
}

TEST_CASE("a tag named like a trusted branch is not trusted, nor the reverse") {
  const Source source{.branches = {"main"}, .tags = {"v*"}, .trusted = {"main", "v*"}};
  CHECK(trusts(source, "refs/heads/main"));
  CHECK(trusts(source, "refs/tags/v1"));
  CHECK_FALSE(trusts(source, "refs/tags/main"));
  CHECK_FALSE(trusts(source, "refs/heads/v1"));
  CHECK_FALSE(trusts({}, "refs/pull/1/head"));
}

TEST_CASE("new branches wait while the job's queue is long, and one that has moved doesn't") {
  WatchedJob watched = watching({});
  watched.queued = batch_limit;
  const Listing listing{{{"refs/heads/new", "c"}, {"refs/heads/old", "c"}}};
  const Selection selection = select_refs(watched, {{"refs/heads/old", "b"}}, {listing});
  CHECK(selection.to_build == Names{"refs/heads/old"});
  CHECK(selection.has_more);
}

TEST_CASE("after any pushes, looks build each matching head once, and then nothing") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const WatchedJob watched = watching({.branches = {"*[02468]"}});
    Listing listing;
    Heads known;
    for (int round = 0; round < 5; ++round) {
      for (auto pushes = random() % 600; pushes > 0; --pushes) {
        const std::string ref = "refs/heads/" + std::to_string(random() % 500);
        listing.heads[ref] = std::to_string(random());
        listing.heads.erase(random() % 4 == 0 ? ref : "");
      }
      for (bool has_more = true; has_more;) {
        const Selection selection = select_refs(watched, known, {listing});
        REQUIRE(selection.to_build.size() <= batch_limit);
        for (const std::string& ref : selection.to_build) {
          REQUIRE(std::exchange(known[ref], listing.head_of(ref)) != listing.head_of(ref));
        }
        for (const std::string& ref : selection.gone) {
          known.erase(ref);
        }
        has_more = selection.has_more;
      }
      Heads matching = listing.heads;
      std::erase_if(matching, [](const auto& entry) { return entry.first.back() % 2 != 0; });
      REQUIRE(known == matching);
    }
  }
}

TEST_CASE("whatever bytes a story holds, they add no header, long line or markup") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::string text;
    const Names pieces{"\r\n", "\nBcc: x", "`", "<!here>", "é", "\xff", "=?", "\n.\n", "word"};
    for (auto count = random() % 400; count > 0; --count) {
      text += pieces[random() % pieces.size()];
    }
    const Story story{{.name = {"job", 1},
                       .revision = std::make_shared<Revision>(Revision{"refs/heads/b" + text}),
                       .outcome = Outcome::fault("x" + text),
                       .finished_at = Timestamp()},
                      false,
                      {text},
                      {{"c", text, text, text}},
                      "http://master"};
    const std::string chat = chat_text(story);
    CHECK(chat.find_first_of("<>\r\n") == std::string::npos);
    CHECK(std::ranges::count(chat, '`') == 10);
    CHECK(recipients_of({.authors = true}, story).empty());
    std::istringstream mail(mail_text(story, "a@b", {"c@d"}, 1));
    for (std::string line; std::getline(mail, line);) {
      REQUIRE((line.size() < 1000 && line.find('\r') == line.size() - 1));
      REQUIRE_FALSE(line.starts_with("Bcc"));
    }
  }
}

}  // namespace
}  // namespace drover
