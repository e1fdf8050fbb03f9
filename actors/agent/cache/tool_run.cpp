#include "actors/agent/cache/tool_run.hpp"

#include <fmt/format.h>

#include "actors/agent/cache/tool_folder.hpp"
#include "actors/jvm/class_log.hpp"
#include "config/wording.hpp"

namespace drover {

ToolRun::ToolRun(CacheContext& context, fs::path cache, SupplyAttempt order)
    : context_(context), cache_(std::move(cache)), order_(std::move(order)) {
  std::vector<BlobCache::Wanted> listings;
  for (const ToolVersion& tool : order_.tools) {
    listings.push_back({tool.listing, tool.listing_size});
    context_.tool_folders.use(tool_folder_in(cache_, tool), order_.attempt);
  }
  await(listings, [this] { read_listings(); });
}

void ToolRun::await_ready(Answer answer) {
  if (result_) {
    answer(*result_);
  } else {
    answers_.push_back(std::move(answer));
  }
}

void ToolRun::await(const std::vector<BlobCache::Wanted>& wanted, std::function<void()> then) {
  for (const auto& [digest, size] : wanted) {
    blobs_.insert(digest);
    missing_.insert(digest);
  }
  // Each blob is checked anew, and so none can be settled yet.
  context_.blobs.hold(order_.attempt, wanted);
  if (missing_.empty()) {
    then();
  } else {
    when_whole_ = std::move(then);
  }
}

void ToolRun::note(const Digest& digest) {
  if (result_ || !missing_.contains(digest)) {
    return;
  }
  const BlobCache::Entry& blob = context_.blobs.at(digest);
  if (!blob.failure.empty()) {
    conclude(Error(Error::Kind::unavailable,
                   fmt::format("cannot fetch {}: {}", name_of(digest), blob.failure)));
  } else if (blob.is_verified() && missing_.erase(digest) > 0 && missing_.empty()) {
    std::exchange(when_whole_, nullptr)();
  }
}

void ToolRun::give_up(const std::string& why) {
  if (!result_) {
    life_.renew();
    conclude(Error(Error::Kind::unavailable, why));
  }
}

void ToolRun::read_listings() {
  std::vector<fs::path> files;
  for (const ToolVersion& tool : order_.tools) {
    files.push_back(context_.blobs.at(tool.listing).files.data());
  }
  context_.disk.run(
      [files] {
        const auto listings = std::make_shared<Listings>();
        for (const fs::path& file : files) {
          listings->push_back(parse_listing(read_file(file)));
        }
        return listings;
      },
      life_.guard([this](const Result<std::shared_ptr<Listings>>& listings) {
        listings ? await_files(listings.value()) : conclude(listings.error());
      }));
}

void ToolRun::await_files(const std::shared_ptr<const Listings>& listings) {
  listings_ = listings;
  std::vector<BlobCache::Wanted> files;
  std::vector<std::set<Digest>> blobs_of_tools;
  for (std::size_t index = 0; index < listings->size(); ++index) {
    std::set<Digest>& own = blobs_of_tools.emplace_back(std::set{order_.tools[index].listing});
    for (const ToolEntry& entry : (*listings)[index]) {
      if (entry.has_blob() && own.insert(entry.digest).second) {
        files.push_back({entry.digest, entry.size});
      }
    }
  }
  await(files, [this, blobs_of_tools = std::move(blobs_of_tools)] {
    std::vector<std::pair<fs::path, bool>> folders;
    for (const ToolVersion& tool : order_.tools) {
      const fs::path folder = tool_folder_in(cache_, tool);
      folders.emplace_back(folder, context_.tool_folders.use(folder, order_.attempt,
                                                             blobs_of_tools[folders.size()]));
    }
    context_.disk.run(
        [folders, listings = listings_, blobs = context_.blobs.folder(),
         ready = SupplyFolder(order_.folder).ready()] {
          for (std::size_t index = 0; index < folders.size(); ++index) {
            // The steps may be using it already, if the agent has been restarted.
            if (const auto& [folder, is_unused] = folders[index];
                !fs::exists(ready) || !fs::exists(folder)) {
              lay_out_tool(folder, (*listings)[index], blobs, is_unused);
            }
          }
        },
        life_.guard([this](const Result<Done>& placed) {
          placed ? choose_options() : conclude(placed.error());
        }));
  });
}

void ToolRun::choose_options() {
  std::uint64_t bytes = 0;
  for (const Digest& digest : blobs_) {
    bytes += context_.blobs.at(digest).files.size();
  }
  const fs::path logs = SupplyFolder(order_.folder).class_logs();
  if (order_.is_sandboxed || !context_.has_room_for_archive(bytes) || !fits_in_options(logs)) {
    return conclude(ToolsReady{});
  }
  // Where any of this fails, the tools run as they would anywhere.
  const auto use = [this, logs](const Result<std::optional<ArchiveRecipe>>& recipe) {
    recipe_ = recipe ? recipe.value() : std::nullopt;
    if (!recipe_) {
      return conclude(ToolsReady{});
    }
    context_.disk.run(
        [logs, jvm = recipe_->jvm, find_aids = context_.archives.aids_for(*recipe_)] {
          const LaunchAids aids = find_aids();
          fs::create_directory(logs);
          const auto options = options_for_tools(jvm, aids.archive, aids.list_classes ? logs : "");
          return ToolsReady{fmt::format("{}", fmt::join(options, " "))};
        },
        life_.guard(
            [this](const Result<ToolsReady>& ready) { conclude(ready ? ready : ToolsReady{}); }));
  };
  context_.disk.run(
      [order = order_] {
        SupplyFolder(order.folder).create();
        return archive_recipe(order.job, order.tools, order.environment);
      },
      life_.guard(use));
}

void ToolRun::learn_classes(std::map<std::string, std::string> jars, std::function<void()> then) {
  if (!recipe_) {
    return then();
  }
  const auto locate = [jars = std::move(jars), tools = context_.tool_folders.root().string() + "/",
                       repository = order_.local_repository + "/"](std::string_view jar) {
    if (jar.starts_with(tools)) {
      return std::string(jar.ends_with(".jar") ? jar : "");
    }
    const auto found = jar.starts_with(repository)
                           ? jars.find(std::string(jar.substr(repository.size())))
                           : jars.end();
    return found == jars.end() ? "" : found->second;
  };
  context_.archives.learn(
      *recipe_,
      [logs = SupplyFolder(order_.folder).class_logs(), locate] {
        return read_class_logs(logs, locate);
      },
      std::move(then));
}

std::string ToolRun::name_of(const Digest& digest) const {
  for (std::size_t index = 0; listings_ && index < listings_->size(); ++index) {
    const ToolListing& listing = (*listings_)[index];
    if (const auto file = std::ranges::find(listing, digest, &ToolEntry::digest);
        file != listing.end()) {
      return wording::escape(file->path) + " of the tool " + order_.tools[index].name;
    }
  }
  return "the tool " + std::ranges::find(order_.tools, digest, &ToolVersion::listing)->name;
}

void ToolRun::conclude(const Result<ToolsReady>& result) {
  result_ = result;
  listings_.reset();
  for (const Answer& waiting : std::exchange(answers_, {})) {
    waiting(result);
  }
}

}  // namespace drover
