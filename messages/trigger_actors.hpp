// The actors that watch repositories. None of these messages leaves the process.
#pragma once

#include "messages/interface.hpp"
#include "messages/result.hpp"
#include "messages/store_news.hpp"
#include "messages/triggers.hpp"

namespace drover {

/// Asks what a build of the ref would be just now.
struct Prepare {
  std::string job;
  std::string ref;  ///< Empty for the default branch.
};

struct Webhook {
  std::string job;
  std::string refusal;  ///< If it is empty, the watcher looks now.
};

struct GetWatch {
  std::string job;
};

using WatcherActor = Interface<Takes<StoreNews>, Answers<Prepare, Result<Prepared>>, Takes<Webhook>,
                               Answers<GetWatch, WatchView>>;

/// Keeps a watcher for each repository that a job names.
struct FindWatcher {
  std::string repository;
};

struct FoundWatcher {
  WatcherActor actor;  ///< Null if no job names it.
};

using RepositoriesActor = Interface<Takes<StoreNews>, Answers<FindWatcher, FoundWatcher>>;

}  // namespace drover
