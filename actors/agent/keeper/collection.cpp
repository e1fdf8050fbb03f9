#include "actors/agent/keeper/collection.hpp"

#include "actors/artifacts/packer.hpp"
#include "actors/platform/watcher.hpp"

namespace drover {

constexpr Duration room_wait{5};

ByteOffset collect_artifacts(const BuildFolder& folder, const Plan& plan, const Job& job,
                             BuildOutput& log, const Fd& wake, const Attend& attend) {
  SpoolWriter spool(folder.artifacts(), plan.spool_limit);
  const auto pause = [&](Duration patience) {
    if (!attend(patience)) {
      throw std::runtime_error("the build was interrupted");
    }
  };
  const auto write = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t count = spool.append(bytes);
      if (count > 0) {
        poke(wake, wake_for_output);
      }
      bytes.remove_prefix(count);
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
