#include "actors/agent/keeper/collection.hpp"

#include <fcntl.h>

#include "messages/result.hpp"

namespace drover {

namespace {

constexpr Duration room_wait{5};

}  // namespace

Collection::Collection(const BuildFolder& folder, const Plan& plan, const Job& job,
                       BuildOutput& log, KeeperLoop& loop)
    : folder_(folder), plan_(plan), job_(job), log_(log), loop_(loop) {}

void Collection::note_left_overs() {
  if (!job_.tests.empty() && !tests_) {
    tests_.emplace(plan_.workspace, job_.tests, PackerPort{.breathe = [] {}});
  }
}

void Collection::pause(Duration patience) {
  loop_.wait(patience);
  if (loop_.is_cancelled_or_stopping()) {
    throw std::runtime_error("the build was interrupted");
  }
}

void Collection::write(SpoolWriter& spool, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t count = spool.append(bytes);
    if (count > 0) {
      loop_.wake_agent(wake_for_collection);
    }
    bytes.remove_prefix(count);
    if (!bytes.empty() && spool.found_disk_full() && loop_.is_overdue()) {
      throw std::runtime_error("the agent's disk is full");
    }
    pause(bytes.empty() ? Duration{} : room_wait);
  }
}

PackerPort Collection::port_to(std::function<void(std::string_view)> write) {
  fs::create_directories(plan_.workspace);  // A step may have removed it.
  return {.write = std::move(write),
          .breathe = [this] { pause({}); },
          .say = [this](const std::string& line) { log_.say(line); }};
}

void Collection::collect_artifacts(ByteOffset& size) {
  SpoolWriter spool(folder_.spool_of(StreamKind::artifacts), plan_.spool_limit);
  std::optional<File> copy;
  if (plan_.assignment.is_handed_on) {
    result_of([&] { copy.emplace(folder_.archive(), O_WRONLY | O_CREAT, 0644); });
  }
  pack_artifacts(plan_.workspace, job_.artifacts, port_to([&](std::string_view bytes) {
                   if (copy && !result_of([&] { copy->write(bytes); })) {
                     copy.reset();  // The master has it all the same.
                     fs::remove(folder_.archive());
                   }
                   write(spool, bytes);
                 }));
  size = spool.end();
}

CollectedTests Collection::collect_tests(ByteOffset& size) {
  SpoolWriter spool(folder_.spool_of(StreamKind::report), plan_.spool_limit);
  note_left_overs();
  CollectedTests collected =
      tests_->collect([&](std::string_view text) { return log_.masked(text); },
                      port_to([&](std::string_view bytes) { write(spool, bytes); }));
  size = spool.end();
  if (collected.has_no_report && job_.allow_no_tests) {
    collected.fault.clear();
  }
  return collected;
}

}  // namespace drover
