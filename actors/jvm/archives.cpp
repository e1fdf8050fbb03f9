#include "actors/jvm/archives.hpp"

#include <algorithm>

#include "actors/jvm/view.hpp"

namespace drover {

constexpr std::size_t due_limit = 32;

Archives::Archives(const fs::path& folder, fs::path shared_views, Outlets outlets)
    : shared_views_(std::move(shared_views)),
      outlets_(std::move(outlets)),
      store_(std::make_shared<ArchiveStore>(folder)) {
  outlets_.disk.run(
      [store = store_] {
        store->load();
        return store->stock();
      },
      [this](const Result<ArchiveStore::Stock>& stock) { stock_ = stock.value(); });
}

// A dump that is under way is killed and waited for, which no actor's turn may do.
Archives::~Archives() {
  outlets_.blob_work.post([dump = std::move(dump_)] {});
}

std::function<LaunchAids()> Archives::aids_for(const ArchiveRecipe& recipe) const {
  return [store = store_, recipe] { return store->aids_for(recipe); };
}

void Archives::learn(const ArchiveRecipe& recipe,
                     std::function<std::vector<std::string>()> read_list,
                     std::function<void()> then) {
  if (making_ && making_->key == recipe.key) {
    return then();
  }
  outlets_.disk.run(
      [store = store_, recipe, read_list = std::move(read_list)] {
        return store->learn(recipe, read_list());
      },
      [this, recipe, then = std::move(then)](const Result<bool>& is_due) {
        if (is_due && is_due.value() &&
            std::ranges::count(due_, recipe.key, &ArchiveRecipe::key) == 0) {
          due_.push_back(recipe);
        }
        if (due_.size() > due_limit) {
          due_.pop_front();
        }
        make_next();
        take_stock();
        then();
      });
}

void Archives::make_next() {
  for (auto next = due_.begin(); !making_ && next != due_.end(); ++next) {
    const auto is_whole = [&](const ClassPathFile& file) {
      return outlets_.blobs.entries().contains(file.digest) &&
             outlets_.blobs.at(file.digest).is_verified();
    };
    if (std::ranges::all_of(next->class_path.files, is_whole)) {
      making_ = *next;
      due_.erase(next);
      return make(jars_of(making_->class_path, outlets_.blobs));
    }
  }
}

void Archives::make(const std::vector<JarState>& jars) {
  outlets_.disk.run(
      [store = store_, dump = dump_, recipe = *making_, jars, views = shared_views_,
       &watcher = outlets_.watcher,
       ended = [this, turn = outlets_.turn] { turn([this] { conclude(); }); }] {
        fs::path view;
        if (!recipe.is_for_tools()) {
          view = real_folder(views) / view_name(recipe.class_path);
          lay_out_view(view, recipe.class_path, jars);
        }
        dump->emplace(recipe, store->paths_for(recipe, view), watcher, ended);
      },
      [this](const Result<Done>& started) {
        if (!started) {
          making_.reset();
          make_next();
        }
      });
}

void Archives::conclude() {
  outlets_.disk.run(
      [store = store_, dump = dump_, recipe = *making_] {
        const bool succeeded = dump->value().succeeded();
        dump->reset();
        store->conclude(recipe, succeeded);
      },
      [this](const Result<Done>&) {
        making_.reset();
        take_stock();
        make_next();
      });
}

void Archives::evict(const std::string& key) {
  stock_.bytes -= stock_.usage.extract(key).mapped().bytes;
  std::erase_if(due_, [&](const ArchiveRecipe& recipe) { return recipe.key == key; });
  outlets_.disk.run([store = store_, key] { store->evict(key); });
  take_stock();
}

void Archives::take_stock() {
  outlets_.disk.run([store = store_] { return store->stock(); },
                    [this](const Result<ArchiveStore::Stock>& stock) {
                      if (std::exchange(stock_, stock.value()).bytes < stock.value().bytes) {
                        outlets_.grew();
                      }
                    });
}

}  // namespace drover
