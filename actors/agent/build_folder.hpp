// The files through which an agent and a build's keeper work together, in HOME/builds/ID.
//
//   (the folder)  the start record: it is synced before the keeper starts, but its files are not
//   plan.json     agent → keeper, written once
//   progress.json keeper → agent, replaced at each step
//   reserve       the keeper's room for ending the build on a full disk
//   cancel        agent → keeper: who cancelled the build
//   discard       agent → keeper: nobody wants the log any more
//   failure       keeper → agent: why it could not go on
//   wake          a named pipe, keeper → agent; it ends when the keeper does
//   control       a named pipe, agent → keeper: an order, or to look at the folder again
//   spool/        the log
//   artifacts/    a second spool, for the archive of its artifacts
//   report/       a third, for its test report
//   archive       keeper → cache: a copy of that archive, if later stages take it
//   inputs        agent → keeper: the file of each input and a zero byte; or else inputs-refusal
//   outputs       steps → keeper: $STAGE_OUTPUT
//   checkout      steps → keeper: what the latest git step has checked out
//   commits       agent → keeper: those that the build's stages have agreed on since the plan
//   supplies/     for its tools and mirrors; see supply_folder.hpp
//   step-N/       a step's script, or the `launch` or `refusal` of a java step
//
// A keeper outlives its agent's upgrade, so every later agent must read this format.
#pragma once

#include <optional>

#include "actors/agent/plan.hpp"
#include "actors/agent/supply_folder.hpp"
#include "messages/stream.hpp"

namespace drover {

/// What a keeper writes to the wake pipe.
constexpr char wake_for_output = '.';
constexpr char wake_for_collection = '+';
constexpr char wake_for_progress = '!';
/// What an agent writes to the control pipe, for a disk that has no room even for an empty file.
constexpr char order_to_cancel = 'c';
constexpr char order_to_discard = 'd';
/// The master has been heard from; see Assignment::lease.
constexpr char order_to_renew = 'r';
/// The keeper is started with the wake pipe open and never closes it, so the two end together.
constexpr int wake_descriptor = 3;

struct KeeperProgress {
  std::vector<StepRecord> steps;
  std::optional<std::uint32_t> current;  ///< The step that runs, or waits for its launch.
  std::optional<Outcome> outcome;        ///< Set from the first `finally` step on.
  std::optional<ByteOffset> log_size;    ///< Set when all is over.
  ByteOffset artifacts_size{};           ///< Zero unless their archive is whole.
  ByteOffset report_size{};              ///< The same.
  Variables commits;                     ///< What its own steps have checked out; see Assignment.
  Variables outputs;

  PerStream<ByteOffset> sizes() const { return {{log_size.value(), artifacts_size, report_size}}; }
};

std::string progress_text(const KeeperProgress& progress);

class BuildFolder {
 public:
  explicit BuildFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  fs::path progress() const { return path_ / "progress.json"; }
  fs::path reserve() const { return path_ / "reserve"; }
  fs::path cancel() const { return path_ / "cancel"; }
  fs::path discard() const { return path_ / "discard"; }
  fs::path failure() const { return path_ / "failure"; }
  fs::path wake() const { return path_ / "wake"; }
  fs::path control() const { return path_ / "control"; }
  fs::path spool() const { return path_ / "spool"; }
  fs::path spool_of(StreamKind kind) const {
    return kind == StreamKind::log ? spool() : path_ / std::string(name_of(kind));
  }
  fs::path archive() const { return path_ / "archive"; }
  fs::path inputs() const { return path_ / "inputs"; }
  fs::path inputs_refusal() const { return path_ / "inputs-refusal"; }
  fs::path outputs() const { return path_ / "outputs"; }
  fs::path checkout() const { return path_ / "checkout"; }
  SupplyFolder supplies() const { return SupplyFolder(path_ / "supplies"); }
  fs::path step(std::uint32_t index) const { return path_ / ("step-" + std::to_string(index)); }
  fs::path launch(std::uint32_t index) const { return step(index) / "launch"; }
  fs::path refusal(std::uint32_t index) const { return step(index) / "refusal"; }

  void write_plan(const Plan& plan) const;
  void write_progress(const KeeperProgress& progress) const;
  void write_commits(const Variables& commits) const;
  /// A file that is missing or was torn by a power cut reads as nothing, or as no progress.
  std::optional<Plan> read_plan() const;
  KeeperProgress read_progress() const;
  Variables read_commits() const;

 private:
  fs::path path_;
};

}  // namespace drover
