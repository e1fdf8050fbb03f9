#include <doctest/doctest.h>

#include "actors/node/actor.hpp"
#include "actors/node/blocking_call.hpp"
#include "actors/node/runtime.hpp"

namespace drover {

/// What an actor does once it has promised an answer.
enum class Conduct { answers, answers_and_ends, ends, crashes, dawdles };

struct Question {
  Conduct conduct = Conduct::answers;
};

namespace {

using namespace std::chrono_literals;

using OracleActor = Interface<Answers<Question, Result<int>>>;

class Oracle : public Actor<OracleActor> {
 public:
  static constexpr auto kind = "oracle";
  explicit Oracle(Self self) : Actor(self) {}

  Behavior behavior() override {
    return handlers([this](Question question) {
      answer_ = promise<Result<int>>();
      mailbox().post([this, question] { act(question.conduct); });
      return answer_;
    });
  }

 private:
  void act(Conduct conduct) {
    if (conduct == Conduct::crashes) {
      throw std::runtime_error("struck dumb");
    }
    if (conduct == Conduct::answers || conduct == Conduct::answers_and_ends) {
      answer_.deliver(Result<int>(42));
    }
    if (conduct == Conduct::ends || conduct == Conduct::answers_and_ends) {
      quit();
    }
  }

  std::string doing() const override { return "pondering"; }
  nlohmann::json state() const override { return nlohmann::json::object(); }

  caf::typed_response_promise<Result<int>> answer_;
};

struct Temple {
  /// 0 if there is no answer.
  int ask(Conduct conduct, auto patience) const {
    return try_call<Result<int>>(oracle, Question{conduct}, patience).value_or(0).value();
  }

  Runtime runtime{"master", Digest{{1}}};
  OracleActor oracle = spawn<Oracle>({runtime.node(), ""}, "");
};

TEST_CASE_FIXTURE(Temple, "a call gets an answer that is an actor's last act") {
  CHECK(ask(Conduct::answers, caf::infinite) == 42);
  CHECK(ask(Conduct::answers_and_ends, caf::infinite) == 42);
  CHECK(ask(Conduct::answers, caf::infinite) == 0);
}

TEST_CASE_FIXTURE(Temple, "a call ends with the actor that owes it an answer") {
  SUBCASE("in peace") { CHECK(ask(Conduct::ends, caf::infinite) == 0); }
  SUBCASE("in a crash") { CHECK(ask(Conduct::crashes, caf::infinite) == 0); }
}

TEST_CASE_FIXTURE(Temple, "a call gives up on a slow actor, and leaves nothing on it") {
  CHECK(ask(Conduct::dawdles, 10ms) == 0);
  CHECK(ask(Conduct::answers, caf::infinite) == 42);

  const caf::scoped_actor caller(runtime.node().system, true);
  const auto references = caller->ctrl()->strong_refs.load();
  { const ExitWatch watch(caf::actor_cast<caf::strong_actor_ptr>(oracle), caller->ctrl(), {}); }
  CHECK(caller->ctrl()->strong_refs.load() == references);
}

}  // namespace
}  // namespace drover
