// The pools actor keeps a pool actor for each pool in the store.

#include "actors/master/master_actors.hpp"
#include "actors/master/store/pool_requests.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

class PoolSupervisor : public Actor<StoreListener> {
 public:
  static constexpr auto kind = "pools";

  PoolSupervisor(Self self, Core core) : Actor(self), core_(std::move(core)) { look(); }

  Behavior behavior() override {
    return handlers([this](const StoreNews& news) {
      names_.contains(news.subject) ? send(find_actor<StoreListener>("pool", news.subject), news)
                                    : look();
    });
  }

 private:
  void look() {
    offload(
        node().io,
        [&database = core_.context->database] { return database.read(store::ListPools{}); },
        [this](const Result<std::vector<PoolContents>>& pools) {
          if (!pools) {
            return after(std::chrono::seconds(2), [this] { look(); });
          }
          for (const PoolContents& contents : pools.value()) {
            keep(contents.pool.name);
          }
        });
  }

  void keep(const std::string& name) {
    if (names_.insert(name).second) {
      supervise([this, name] { return spawn_pool(below(), core_, name); },
                [this, name](bool crashed) {
                  if (!crashed) {
                    names_.erase(name);
                    look();  // It may have been added again as its actor ended.
                  }
                });
    }
  }

  std::string doing() const override {
    return "supervising " + wording::count_of(names_.size(), "pool");
  }

  nlohmann::json state() const override { return {{"pools", names_.size()}}; }

  Core core_;
  std::set<std::string> names_;
};

}  // namespace

StoreListener spawn_pools(const Place& place, const Core& core) {
  return spawn<PoolSupervisor>(place, "", core);
}

}  // namespace drover
