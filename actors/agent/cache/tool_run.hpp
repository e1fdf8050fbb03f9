// One attempt's tools as the cache sees them: it waits for their listings, then for their files,
// lays them out, and finds an archive for the JVMs that they start. It never blocks.
#pragma once

#include "actors/agent/cache/cache_context.hpp"
#include "actors/agent/supply_folder.hpp"
#include "actors/blobs/tool_listing.hpp"
#include "messages/supply.hpp"

namespace drover {

class ToolRun {
 public:
  using Answer = std::function<void(const Result<ToolsReady>&)>;

  /// `cache` is the cache's folder.
  ToolRun(CacheContext& context, fs::path cache, SupplyAttempt order);

  void await_ready(Answer answer);
  /// The blob has been verified, dropped or given up on.
  void note(const Digest& digest);
  /// The master won't send the files.
  void give_up(const std::string& why);
  /// Learns the classes that the JVMs have logged, and calls back. `jars` gives the cache's file
  /// for each path in the attempt's mirrors.
  void learn_classes(std::map<std::string, std::string> jars, std::function<void()> then);

  const std::set<Digest>& blobs() const { return blobs_; }
  const std::optional<ArchiveRecipe>& recipe() const { return recipe_; }
  bool is_waiting() const { return !result_; }
  bool lacks_listings() const { return !result_ && !listings_; }

 private:
  using Listings = std::vector<ToolListing>;

  void await(const std::vector<BlobCache::Wanted>& wanted, std::function<void()> then);
  void read_listings();
  void await_files(const std::shared_ptr<const Listings>& listings);
  void choose_options();
  std::string name_of(const Digest& digest) const;
  void conclude(const Result<ToolsReady>& result);

  CacheContext& context_;
  fs::path cache_;
  SupplyAttempt order_;
  std::shared_ptr<const Listings> listings_;
  std::set<Digest> blobs_;
  std::set<Digest> missing_;
  std::function<void()> when_whole_;
  std::optional<ArchiveRecipe> recipe_;
  std::optional<Result<ToolsReady>> result_;
  std::vector<Answer> answers_;
  Lifetime life_;
};

}  // namespace drover
