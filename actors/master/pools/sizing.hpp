// Decides what a pool does next, from what the store and the scheduler say. It does no I/O.
//
// An idle agent is drained first, and given up only when it is seen both drained and unused. So no
// attempt can reach it in between.
#pragma once

#include <set>

#include "messages/pool.hpp"

namespace drover {

class PoolSizing {
 public:
  struct Moves {
    std::size_t starts = 0;
    std::vector<std::string> drains;
    std::vector<std::string> give_ups;  ///< Their agents leave the farm, unless they have attempts.
    std::vector<std::string> stops;
  };

  /// An agent may be offline for `grace`.
  explicit PoolSizing(Duration grace) : grace_(grace) {}

  Moves decide(const PoolContents& contents, const PoolDemand& demand, Timestamp now);
  /// What the scheduler is told before the next decision.
  PoolOffer offer(const PoolContents& contents, Timestamp now) const;

  void note_failed_start(const std::string& machine, const std::string& why, Timestamp now);
  void note_failed_stop(const std::string& machine, const std::string& why, Timestamp now);

  /// The last failure that still matters, or nothing.
  std::string trouble() const;

 private:
  struct Backoff {
    std::uint32_t failures = 0;
    Timestamp until;
    std::string why;

    void add(const std::string& reason, Timestamp now);
  };

  bool is_over(const Machine& machine, const PoolContents& contents, const PoolDemand& demand,
               Timestamp now);
  void forget_all_but(const std::vector<Machine>& machines);

  Duration grace_;
  Backoff starts_;
  std::map<std::string, Backoff> stops_;
  std::map<std::string, Timestamp> idle_since_;
  std::set<std::string> failed_;
  std::set<std::string> joined_;
};

}  // namespace drover
