// Decides which bytes of which jars go to one agent, and in what order: answers first, then
// outlines, then hints, then jars that a step waits for, and last the rest of every granted jar.
//
// It blocks on the disk, so it runs on a strand. It trusts nothing that a cache says.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "actors/classes/hints.hpp"
#include "actors/classes/jar_store.hpp"
#include "actors/classes/range_set.hpp"
#include "actors/classes/send_window.hpp"
#include "config/master_settings.hpp"

namespace drover {

class Prefetcher {
 public:
  struct Outlets {
    std::function<void(FromPrefetch)> send;
    /// Runs a task on this object's strand, after those that wait there.
    std::function<void(std::function<void()>)> later;
  };
  struct Summary {
    bool connected = false;
    std::size_t builds = 0;
    std::size_t queued_spans = 0;
    std::uint64_t requests = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_in_flight = 0;
    std::uint64_t background_window = 0;
  };

  Prefetcher(std::shared_ptr<JarStore> store, PrefetchMode mode, Outlets outlets);

  void grant(BuildId build, const std::vector<ClassPath>& class_paths,
             const std::vector<std::string>& mains);
  /// Background transfers that have been queued go on, so that the next build is warm.
  void revoke(BuildId build);
  void disconnect();

  void receive(const CacheHolds& message);
  void receive(const JarDropped& message);
  void receive(const WantBytes& message);
  void receive(const WantJar& message);
  void receive(const BytesStored& message);

  Summary summary() const;

 private:
  enum Lane : std::uint8_t { answers, outlines, hinted, awaited, background, lane_count };

  using Want = std::variant<WantBytes, WantJar>;

  struct Granted {
    std::vector<ClassPathFile> files;
    std::string main;
    std::optional<Hints> hints;
  };

  bool is_granted(const Digest& digest) const;
  /// Tells the cache, and returns null, if the jar can't be had.
  std::shared_ptr<const JarAnalysis> open(const Digest& digest);
  void push(Granted& granted);
  void enqueue(Lane lane, Span span);
  void enqueue_hints(std::vector<Span> spans);
  void postpone(Want want);

  /// Sends one batch at a time, so that a request that arrives meanwhile goes first.
  void pump();
  bool send_batch();
  void fill(JarBytes& batch, std::deque<Span>& lane);

  std::shared_ptr<JarStore> store_;
  PrefetchMode mode_;
  Outlets outlets_;
  SendWindow window_;
  bool connected_ = false;
  bool pumping_ = false;
  std::multimap<BuildId, Granted> grants_;
  std::map<Digest, RangeSet> held_;  ///< What the cache has, or has been sent.
  std::array<std::deque<Span>, lane_count> lanes_;
  std::vector<Want> early_wants_;  ///< After a restart they may come before their grant.
  std::uint64_t requests_ = 0;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace drover
