#include <doctest/doctest.h>

#include "actors/node/blocking_call.hpp"
#include "actors/node/runtime.hpp"
#include "actors/node/transport/transport.hpp"
#include "actors/streams/spool/spool_writer.hpp"
#include "actors/streams/stream_actors.hpp"
#include "actors/streams/writer/log_reader.hpp"
#include "tests/node/farm_keys.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// A writer and a shipper on real nodes, with TLS between them.
struct RemoteLog : test::FarmKeys {
  /// The link hands the agent one actor, and here that is the writer.
  void connect() {
    link = dialer.dial();
    caf::anon_send(shipper, ShipTo{caf::actor_cast<LogWriterActor>(link.session)});
  }

  void print(std::string_view bytes, Duration elapsed) {
    REQUIRE(test::eventually([&] {
      bytes.remove_prefix(keeper.append(bytes, elapsed));
      caf::anon_send(shipper, SpoolGrew{});
      return bytes.empty();
    }));
  }

  LogStatus seal() { return try_call<LogStatus>(writer, SealLog{keeper.end()}, 60s).value(); }

  static constexpr std::uint64_t spool_limit = 4 * mebibyte;
  const test::Scratch folder;
  const AttemptName build{"job", 1};
  SpoolWriter keeper{folder / "spool", spool_limit};
  std::shared_ptr<LogStore> store =
      std::make_shared<LogStore>(folder / "builds", folder / "staging", gibibyte);
  Runtime master{"master", fingerprint_of(master_keys.certificate)};
  Runtime agent{"linux-1", fingerprint_of(agent_keys.certificate)};
  LogWriterActor writer = spawn_writer({master.node(), ""}, StreamKind::log, store, build,
                                       LogPolicy::batched, 2 * gibibyte);
  LogShipperActor shipper =
      spawn_shipper({agent.node(), ""}, StreamKind::log, build, folder / "spool", spool_limit);
  std::atomic<std::shared_ptr<AgentLink>> served;
  Listener listener{master.node().system, master_keys, Address{"127.0.0.1", 0},
                    [this](const std::shared_ptr<AgentLink>& arrived) {
                      served = arrived;
                      arrived->serve(caf::actor_cast<caf::strong_actor_ptr>(writer));
                    }};
  Dialer dialer{agent.node().system, agent_keys, listener.address()};
  Connection link;
};

TEST_CASE_FIXTURE(RemoteLog, "a log and its times cross a link that keeps breaking") {
  std::string printed;
  std::string stamped;
  connect();
  for (int second = 0; second < 9; ++second) {
    const std::string line = std::string(mebibyte, static_cast<char>(second)) + "\n";
    print(line, second * 1s);
    printed += line;
    stamped += "[00:00:0" + std::to_string(second) + ".000] " + line;
    if (second % 3 == 1) {
      link.link->close();
      connect();
    }
  }
  CHECK(seal().durable == keeper.end());
  CHECK((read_file(store->file_of(build)) == printed));
  CHECK((Timestamper(store->index_of(build), ByteOffset{}).stamp(printed) == stamped));
}

}  // namespace
}  // namespace drover
