#include "actors/agent/keeper/collection.hpp"

#include "actors/streams/artifacts/packer.hpp"

namespace drover {

constexpr Duration room_wait{5};

ByteOffset collect_artifacts(const BuildFolder& folder, const Plan& plan, const Job& job,
                             BuildOutput& log, KeeperLoop& loop) {
  SpoolWriter spool(folder.artifacts(), plan.spool_limit);
  const auto pause = [&](Duration patience) {
    loop.wait(patience);
    if (loop.is_cancelled_or_stopping()) {
      throw std::runtime_error("the build was interrupted");
    }
  };
  const auto write = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t count = spool.append(bytes);
      if (count > 0) {
        loop.wake_agent(wake_for_artifacts);
      }
      bytes.remove_prefix(count);
      if (!bytes.empty() && spool.found_disk_full() && loop.is_overdue()) {
        throw std::runtime_error("the agent's disk is full");
      }
      pause(bytes.empty() ? Duration{} : room_wait);
    }
  };
  fs::create_directories(plan.workspace);  // A step may have removed it.
  pack_artifacts(plan.workspace, job.artifacts,
                 {.write = write,
                  .breathe = [&] { pause({}); },
                  .say = [&](const std::string& line) { log.say(line); }});
  return spool.end();
}

}  // namespace drover
