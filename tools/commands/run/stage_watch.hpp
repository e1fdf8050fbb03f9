// What `drover run` does about a pipeline's stages while it follows the log: on a terminal it keeps
// a line of progress below the log, and it sees that no question goes unnoticed.
#pragma once

#include <set>

#include "tools/commands/builds/follower.hpp"

namespace drover::cli {

class StageWatch final : public Follower::Watcher {
 public:
  /// `is_alone` if the farm is this command's own, so that nobody else could answer a question.
  /// The stages in `approved` are approved as soon as they ask.
  StageWatch(Remote& master, bool is_alone, std::vector<std::string> approved)
      : master_(master), is_alone_(is_alone), approved_(std::move(approved)) {}
  ~StageWatch() override { hide(); }

  /// Whether it needs to look while the log flows.
  bool is_eager() const override;
  void look_at(const Json& build) override;
  void hide() override;
  void show() override;

 private:
  void answer(const BuildName& build, const std::string& stage, const std::string& question);

  Remote& master_;
  bool is_alone_;
  std::vector<std::string> approved_;
  std::set<std::string> answered_;
  std::string line_;
  bool is_shown_ = false;
};

}  // namespace drover::cli
