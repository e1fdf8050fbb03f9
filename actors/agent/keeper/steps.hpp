// Runs an attempt's steps, one at a time, and notes each in its progress.
#pragma once

#include "actors/agent/keeper/collection.hpp"
#include "actors/agent/keeper/inputs.hpp"
#include "actors/agent/keeper/loop.hpp"
#include "actors/agent/keeper/supplies.hpp"

namespace drover {

class Steps {
 public:
  /// All of it must outlive them.
  struct Parts {
    const BuildFolder& folder;
    const Plan& plan;
    const Job& job;
    BuildOutput& output;
    BuildProcesses& processes;
    KeeperLoop& loop;
    Collection& collection;
    KeeperProgress& progress;
  };

  /// Returns once their tools and inputs are here, or the loop is interrupted. Throws an Error that
  /// says why if they can't have those.
  explicit Steps(const Parts& parts);

  Outcome run(std::uint32_t index);
  /// What follows the git steps that they begin with. Does nothing the second time.
  void end_preparations();

 private:
  void begin(StepRecord& record);
  /// Also returns when the step is interrupted, or its time is up.
  void wait_until(const std::function<bool()>& condition);
  std::string title_of(std::uint32_t index) const;
  BuildProcesses::Place place_of(std::uint32_t index) const;
  Environment environment(std::uint32_t index) const;
  fs::path folder_of(std::uint32_t index) const;

  // Each returns when the step has ended or is interrupted, and says whether it was started at all.
  bool execute(const ShellStep& step, StepRecord& record);
  bool execute(const JavaStep& step, StepRecord& record);
  bool execute(const GitStep& step, StepRecord& record);
  bool run_command(const std::vector<std::string>& arguments, std::uint32_t index);

  std::optional<File> await_turn_at_git();
  /// "COMMIT BRANCH", or nothing while the build has none for the repository and ref.
  std::optional<std::string> agreed_commit(const std::string& key) const;
  void publish();

  Parts parts_;
  BuildSupplies supplies_;
  Inputs inputs_;
  bool is_late_ = false;  ///< The current step has passed its own timeout.
};

}  // namespace drover
