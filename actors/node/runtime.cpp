#include "actors/node/runtime.hpp"

#include <malloc.h>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>
#include <csignal>
#include <random>
#include <set>

#include "actors/node/transport/wire_types.hpp"
#include "actors/platform/diagnostics.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t io_threads = 8;
constexpr std::size_t sync_threads = 64;
/// Most of these wait, for a download or for another's hash.
constexpr std::size_t blob_work_threads = 512;
/// SSH logins cost the master processor time, so a large farm takes turns.
constexpr std::size_t remote_threads = 64;
constexpr std::size_t outside_threads = 4096;
/// How long a stop waits for actors that it can't end, because the directory doesn't list them.
constexpr Duration stop_patience = 5s;

/// An agent's actors have little to do, and no handler waits.
std::size_t actor_threads_on(const std::string& node) { return node == "master" ? 2 : 1; }

/// A crowd of empty agents can keep every core of the master busy, and logs must not wait for that.
/// On an agent it is the build that waits for blobs.
int blob_niceness_on(const std::string& node) { return node == "master" ? 10 : 0; }

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  // By default each thread gets an arena that keeps what it frees, and a buffer of a log chunk's
  // size is mapped, faulted in and unmapped each time.
  ::mallopt(M_ARENA_MAX, 2);
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(2 * mebibyte));
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(8 * mebibyte));
}

/// Replaces CAF's node id, which two containers can share, with one that a certificate vouches for.
class NodeIdentity final : public caf::actor_system::module {
 public:
  NodeIdentity(caf::actor_system& system, const Digest& fingerprint) : system_(system) {
    std::copy_n(fingerprint.bytes.begin(), node_hash_size, hash_.begin());
  }

  void init(caf::actor_system_config&) override {
    std::random_device entropy;
    const auto process = std::uniform_int_distribution<std::uint32_t>(1)(entropy);
    // CAF has no setter. This runs after the middleman has set its own, and before any actor
    // starts.
    const_cast<caf::node_id&>(system_.node()) = caf::make_node_id(process, hash_);
  }
  void start() override {}
  void stop() override {}
  id_t id() const override { return network_manager; }
  void* subtype_ptr() override { return this; }

 private:
  caf::actor_system& system_;
  std::array<std::uint8_t, node_hash_size> hash_{};
};

struct Config : caf::actor_system_config {
  Config(const std::string& name, const Digest& fingerprint) {
    // CAF's default scheduler polls, which costs an idle node 1% of a core.
    set("scheduler.policy", caf::atom("sharing"));
    set("scheduler.max-threads", actor_threads_on(name));
    // With no workers, BASP has handled a frame by the time that the scribe reads the next.
    set("middleman.workers", 0);
    set("middleman.attach-utility-actors", true);
    set("middleman.app-identifiers",
        std::vector<std::string>{"drover-" + std::to_string(protocol_version)});
    load<caf::io::middleman>();
    module_factories.emplace_back(
        [fingerprint](caf::actor_system& system) { return new NodeIdentity(system, fingerprint); });
    register_wire_types(*this);
  }
};

/// Stops each actor whose supervisor has gone, so that none sees a child end before it does itself.
void stop_roots(const Directory& directory, std::set<caf::actor_id>& told) {
  for (const Directory::Entry& entry : directory.entries()) {
    if (entry.actor && !directory.entry(entry.status.parent).actor &&
        told.insert(entry.actor.id()).second) {
      caf::anon_send_exit(entry.actor, caf::exit_reason::user_shutdown);
    }
  }
}

}  // namespace

struct Runtime::Parts {
  Parts(const std::string& name, const Digest& fingerprint)
      : blob_io(io_threads, blob_niceness_on(name)),
        blob_work(blob_work_threads, blob_niceness_on(name)),
        config(name, fingerprint),
        node{name, system, directory, io, syncs, blob_io, blob_work, remote, outside, watcher} {}

  // What CAF still holds as it ends may refer to these, so they outlive it.
  Directory directory;
  PipeWatcher watcher;
  Pool io{io_threads};
  Pool syncs{sync_threads};
  Pool blob_io;
  Pool blob_work;
  Pool remote{remote_threads};
  Pool outside{outside_threads};
  Config config;
  caf::actor_system system{config};
  Node node;
};

Runtime::Runtime(const std::string& name, const Digest& fingerprint) {
  prepare_process();
  parts_ = std::make_unique<Parts>(name, fingerprint);
  parts_->system.await_actors_before_shutdown(false);
  // Through these a peer could spawn actors here, and read the configuration.
  parts_->system.registry().erase(caf::atom("SpawnServ"));
  parts_->system.registry().erase(caf::atom("ConfigServ"));
  // Nothing prints through CAF, whose printer has a thread of its own.
  caf::anon_send_exit(parts_->system.scheduler().printer(), caf::exit_reason::user_shutdown);
}

Runtime::~Runtime() {
  const auto deadline = std::chrono::steady_clock::now() + stop_patience;
  std::set<caf::actor_id> told;
  while (const std::size_t running = parts_->system.registry().running()) {
    if (std::chrono::steady_clock::now() > deadline) {
      report_warning("{} actors are slow to stop", running);
      break;
    }
    stop_roots(parts_->directory, told);
    std::this_thread::sleep_for(200us);
  }
  parts_->io.stop();
  parts_->syncs.stop();
  parts_->blob_io.stop();
  parts_->blob_work.stop();
  parts_->remote.stop();
  parts_->outside.stop();
}

Node& Runtime::node() { return parts_->node; }

}  // namespace drover
