// The master's actors that deal with repositories, forges, chats and mail. None of these messages
// leaves the process.
#pragma once

#include "messages/interface.hpp"
#include "messages/outbox.hpp"
#include "messages/result.hpp"
#include "messages/triggers.hpp"

namespace drover {

/// From the store: a commit has left work for this actor, or may have.
struct StoreNews {
  std::string subject;  ///< A repository's name, or a destination.
};

using StoreListener = Interface<Takes<StoreNews>>;

// A watcher.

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

// The outbox.

struct GetTroubles {};
struct Troubles {
  std::map<std::string, std::string> by_destination;
};

/// Gives up all that waits for a destination.
struct DropEntries {
  std::string destination;
};

using OutboxActor =
    Interface<Takes<StoreNews>, Answers<GetTroubles, Troubles>, Answers<DropEntries, Result<Done>>>;

}  // namespace drover
