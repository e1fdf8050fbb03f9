#include "actors/master/master_node.hpp"

#include <atomic>
#include <thread>

#include "actors/master/builds/tails.hpp"
#include "actors/master/graph/graphs.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/master_home.hpp"
#include "actors/master/spawn/ssh_client.hpp"
#include "actors/master/standby/lease.hpp"
#include "actors/master/storage/storage.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/node/blocking_call.hpp"
#include "actors/node/errands/errand_server.hpp"
#include "actors/node/runtime.hpp"
#include "actors/node/transport/transport.hpp"
#include "actors/prefetch/library.hpp"
#include "actors/streams/writer/log_store.hpp"

namespace drover {
namespace {

constexpr auto root_id = "master/master";

Database::Publish publisher_for(Lease* lease) {
  return lease != nullptr ? std::bind_front(&Lease::publish, lease) : Database::Publish();
}

/// Without a lease, the time serves to tell this master's keys from earlier ones.
std::shared_ptr<Storage> storage_for(const MasterSettings& settings, const Lease* lease) {
  const Epoch epoch =
      lease != nullptr ? lease->view().epoch : static_cast<Epoch>(std::time(nullptr));
  return settings.services.storage.empty()
             ? nullptr
             : std::make_shared<Storage>(settings.services.storage, epoch, settings.home);
}

BlobStore::Replicate replicator_for(const std::shared_ptr<Storage>& storage) {
  return storage ? std::bind_front(&BlobCopies::upload, &storage->blobs) : BlobStore::Replicate();
}

bool is_member(Database& database, const Peer& peer) {
  const auto agent = database.read(store::FindAgent{peer.name});
  return agent && agent->fingerprint == peer.fingerprint;
}

}  // namespace

struct MasterNode::Parts {
  Parts(const MasterSettings& settings, const std::string& url, DescribeBuild describe_build,
        Lease* lease)
      : home(settings.home, publisher_for(lease)),
        storage(storage_for(settings, lease)),
        credentials(credentials_for(settings, home.authority)),
        runtime(std::in_place, "master", fingerprint_of(credentials.certificate)),
        context{settings,
                url,
                settings.cluster,
                runtime->node(),
                home.database,
                commits,
                home.authority,
                std::make_shared<LogStore>(
                    home.folder / "builds",
                    staging_folder(home.folder, home.authority, settings.staging),
                    settings.staging_quota, real_disk(),
                    SlowDiskAids{is_disk_slow, std::bind_front(keep_tail, std::ref(home.database))},
                    storage),
                std::make_shared<Library>(home.folder / "jars", replicator_for(storage)),
                std::make_shared<SshClient>(home.folder / "ssh"),
                std::make_shared<Graphs>(),
                is_disk_slow,
                std::move(describe_build),
                lease,
                storage} {}

  ~Parts() {
    result_of([this] { give_up_reservations(); });
    listener.reset();
    if (storage) {
      storage->bucket.abort();
    }
    commits.stop();
    runtime.reset();  // The actors use the context, so they go first.
  }

  /// Or a reboot of their agents, while the master is down, would lose builds that never began.
  void give_up_reservations() {
    using namespace std::chrono_literals;
    is_stopping = true;
    const auto deadline = std::chrono::steady_clock::now() + 5s;
    while (home.database.read(store::HasReservations{}) && !context.outage() &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(20ms);
    }
  }

  MasterHome home;
  std::shared_ptr<Storage> storage;
  std::atomic<bool> is_stopping = false;
  std::function<bool()> is_disk_slow = [this] { return !is_stopping && home.database.is_slow(); };
  Credentials credentials;
  Pool commits{1};
  std::optional<Runtime> runtime;
  MasterContext context;
  ErrandServer errands{Bundle::own(), home.authority,
                       [this](const Peer& peer) { return is_member(home.database, peer); }};
  std::optional<Listener> listener;
  Farm farm{context};
};

MasterNode::MasterNode(const MasterSettings& settings, const std::string& url,
                       DescribeBuild describe_build, Lease* lease)
    : parts_(std::make_unique<Parts>(settings, url, std::move(describe_build), lease)) {
  Node& node = parts_->context.node;
  const auto master = [&node] { return node.directory.find<MasterActor>(root_id); };
  replay_tails(parts_->home.database, *parts_->context.logs);
  // This comes first, as the actors read its address.
  parts_->listener.emplace(
      node.system, parts_->credentials, settings.cluster,
      [master, lease, &database = parts_->home.database](std::shared_ptr<AgentLink> link) {
        // A refusal is final, and a later master may have enrolled this agent.
        const bool may_answer =
            lease == nullptr || lease->view().doubt.empty() || is_member(database, link->peer());
        if (const MasterActor root = master(); root && may_answer) {
          caf::anon_send(root, Arrival{std::move(link)});
        }
      },
      &parts_->errands, lease != nullptr ? lease->view().epoch : Epoch{});
  parts_->context.cluster = parts_->listener->address();
  supervise_root(node, [&context = parts_->context]() -> AnyActor {
    return spawn_master({context.node, ""}, context);
  });
  // Without its lease, a master would wait for its first commit for ever.
  const auto ready = lease != nullptr
                         ? try_call<Result<Done>>(master(), AwaitReady{}, 6 * lease_time)
                         : try_call<Result<Done>>(master(), AwaitReady{}, caf::infinite);
  if (!ready) {
    throw Error(Error::Kind::unavailable,
                "the master cannot start: " + node.directory.entry(root_id).status.last_crash);
  }
  ready->value();
}

MasterNode::~MasterNode() = default;

const Farm& MasterNode::farm() const { return parts_->farm; }

Address MasterNode::cluster_address() const { return parts_->context.cluster; }

const Credentials& MasterNode::credentials() const { return parts_->credentials; }

}  // namespace drover
