#include "actors/node/errands/errand_server.hpp"

#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr std::string_view file_request = "file ";
constexpr std::size_t chunk_size = 65536;

void send_text(Errand& errand, const std::string& text) {
  errand.write(fmt::format("ok {}\n{}", text.size(), text));
}

void send_file(Errand& errand, const File& file) {
  const std::uint64_t size = file.size();
  errand.write(fmt::format("ok {}\n", size));
  for (std::uint64_t offset = 0; offset < size; offset += chunk_size) {
    errand.write(file.read_at(offset, chunk_size));
  }
}

}  // namespace

ErrandServer::ErrandServer(const Bundle& bundle, const Authority& authority, IsMember is_member,
                           ErrandLimits limits)
    : bundle_(bundle),
      authority_(authority),
      is_member_(std::move(is_member)),
      limits_(limits),
      workers_(limits.at_once) {}

void ErrandServer::serve(TlsSocket socket) {
  const Peer peer = socket.peer();
  const std::lock_guard lock(mutex_);
  if (callers_.size() >= limits_.in_all || callers_.count(peer.fingerprint) >= limits_.per_agent) {
    return;
  }
  const auto caller = callers_.insert(peer.fingerprint);
  workers_.post([this, peer, caller, waiting = std::make_shared<TlsSocket>(std::move(socket))] {
    Errand errand(std::move(*waiting), limits_.patience, stopping_);
    if (const auto done = result_of([&] { answer(errand, peer); }); !done) {
      report(Level::debug,
             fmt::format("an errand of {} failed: {}", peer.name, done.error().what()));
    }
    const std::lock_guard leaving(mutex_);
    callers_.erase(caller);
  });
}

void ErrandServer::answer(Errand& errand, const Peer& peer) const {
  // This comes before any wait for the caller, so that only members can hold a thread.
  if (!is_member_(peer)) {
    errand.write(
        fmt::format("refused agent {} has been removed from the farm, or replaced; to join again, "
                    "empty its home\n",
                    printable(peer.name)));
    return;
  }
  const std::string request = errand.read_line();
  if (request == "manifest") {
    send_text(errand, bundle_.manifest().text());
  } else if (request == "certificate") {
    send_text(errand, authority_.renew(peer.name, errand.socket().peer_certificate()).value_or(""));
  } else if (!request.starts_with(file_request)) {
    errand.write("failed there is no such errand\n");
  } else if (const auto file =
                 result_of([&] { return &bundle_.file(request.substr(file_request.size())); })) {
    send_file(errand, *file.value());
  } else {
    errand.write(fmt::format("failed {}\n", file.error().what()));
  }
}

}  // namespace drover
