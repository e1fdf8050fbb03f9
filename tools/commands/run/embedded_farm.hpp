// A master and one agent inside this process, for a single run. Nothing of them outlasts it.
#pragma once

#include "tools/cli/remote.hpp"
#include "tools/commands/processes/served_master.hpp"

namespace drover::cli {

class EmbeddedFarm {
 public:
  explicit EmbeddedFarm(std::uint32_t executors);

  Whereabouts whereabouts() const;

 private:
  struct TemporaryHome {
    TemporaryHome();
    TemporaryHome(const TemporaryHome&) = delete;
    TemporaryHome& operator=(const TemporaryHome&) = delete;
    ~TemporaryHome();

    fs::path path;
  };

  TemporaryHome home_;
  ServedMaster master_;
};

}  // namespace drover::cli
