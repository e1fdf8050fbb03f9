#include "tools/web/tickets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/platform/hash.hpp"

namespace drover::web {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t id_bytes = 32;

}  // namespace

std::string Tickets::issue(const http::Request& request, std::string path, std::string detail) {
  const std::scoped_lock lock(mutex_);
  drop_expired();
  const std::string& holder = request.caller.name;
  if (std::ranges::count(tickets_, holder, [](const auto& entry) { return entry.second.holder; }) >=
      limit_) {
    throw Error(
        Error::Kind::unavailable,
        fmt::format("this token has {} such links open; try again in {} s", limit_, life_.count()));
  }
  Ticket ticket{std::move(path), std::move(detail), holder, request.headers.at("Authorization"),
                Clock::now() + life_};
  return tickets_.emplace(random_hex(id_bytes), std::move(ticket)).first->first;
}

Tickets::Ticket Tickets::find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return locate(id)->second;
}

Tickets::Ticket Tickets::take(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return std::move(tickets_.extract(locate(id)).mapped());
}

std::map<std::string, Tickets::Ticket>::iterator Tickets::locate(const std::string& id) {
  const auto found = tickets_.find(id);
  if (found == tickets_.end() || found->second.expiry < Clock::now()) {
    throw Error(Error::Kind::not_found,
                "this link has been used or has expired; get a new one from the page");
  }
  return found;
}

void Tickets::drop_expired() {
  std::erase_if(tickets_,
                [now = Clock::now()](const auto& entry) { return entry.second.expiry < now; });
}

}  // namespace drover::web
