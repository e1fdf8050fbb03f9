// The keeper's last tasks: packing the artifacts and the test report, each into its own spool.
#pragma once

#include "actors/agent/keeper/loop.hpp"
#include "actors/streams/reports/collector.hpp"

namespace drover {

class Collection {
 public:
  Collection(const BuildFolder& folder, const Plan& plan, const Job& job, BuildOutput& log,
             KeeperLoop& loop);

  /// The test reports that are there now won't count. Does nothing the second time.
  void note_left_overs();

  // Each sets its stream's size, which stays zero if there is nothing. They wait while the spool is
  // full, and throw if the attempt is cancelled or its keeper must stop.

  /// Also throws if the files pass a limit.
  void collect_artifacts(ByteOffset& size);
  CollectedTests collect_tests(ByteOffset& size);

 private:
  void pause(Duration patience);
  void write(SpoolWriter& spool, std::string_view bytes);
  PackerPort port_to(std::function<void(std::string_view)> write);

  const BuildFolder& folder_;
  const Plan& plan_;
  const Job& job_;
  BuildOutput& log_;
  KeeperLoop& loop_;
  std::optional<TestCollector> tests_;
};

}  // namespace drover
