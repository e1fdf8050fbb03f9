// The timetable actor. Once a minute it submits the builds that schedules call for, and only then
// moves each schedule on. A crash between the two repeats the submission, whose key makes it count
// once.

#include "actors/master/master_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

class Timetable : public StoreClient<AnyActor> {
 public:
  static constexpr auto kind = "timetable";

  Timetable(Self self, Core core) : StoreClient(self), core_(std::move(core)) { look(); }

  Behavior behavior() override { return handlers(); }

 private:
  void look() {
    looked_at_ = wall_clock();
    offload(
        node().io,
        [context = core_.context, time = looked_at_] {
          return context->database.read(store::DueFirings{time});
        },
        [this](const Result<std::vector<Firing>>& due) {
          if (due) {
            unsettled_ = due.value().size();
            for (const Firing& firing : due.value()) {
              fire(firing);
            }
          } else {
            complain(fmt::format("cannot read the schedules: {}", due.error().what()));
          }
          rest_if_done();
        });
  }

  void fire(const Firing& firing) {
    if (!firing.submission) {
      settle(firing, firing.trouble);
      return;
    }
    ask(core_.scheduler, *firing.submission, [this, firing](const Result<BuildRecord>& build) {
      if (build) {
        ++submitted_;
        settle(firing, "");
      } else if (build.error().kind() == Error::Kind::unavailable) {
        count_off();  // It stays due until the disk recovers.
      } else {
        settle(firing, build.error().what());
      }
    });
  }

  void settle(const Firing& firing, const std::string& trouble) {
    if (!trouble.empty()) {
      complain(fmt::format("the schedule of {} started no build: {}", firing.job, trouble));
    }
    commit(core_.store, store::SettleFiring{firing, looked_at_},
           [this](const Result<Done>&) { count_off(); });
  }

  void count_off() {
    --unsettled_;
    rest_if_done();
  }

  void rest_if_done() {
    if (unsettled_ == 0) {
      const Timestamp next_minute = std::chrono::floor<std::chrono::minutes>(looked_at_) + 1min;
      after(std::clamp<Duration>(next_minute - wall_clock(), 1ms, 1min), [this] { look(); });
    }
  }

  void complain(std::string trouble) {
    report_warning("{}", trouble);
    last_trouble_ = std::move(trouble);
  }

  std::string doing() const override {
    return unsettled_ == 0 ? "idle" : fmt::format("firing {} schedules", unsettled_);
  }

  nlohmann::json state() const override {
    return {{"submitted", submitted_}, {"last_trouble", last_trouble_}};
  }

  Core core_;
  Timestamp looked_at_;
  std::size_t unsettled_ = 0;
  std::uint64_t submitted_ = 0;
  std::string last_trouble_;
};

}  // namespace

AnyActor spawn_timetable(const Place& place, const Core& core) {
  return spawn<Timetable>(place, "", core);
}

}  // namespace drover
