#include "actors/agent/uplink/master_contact.hpp"

#include <ranges>
#include <sstream>

#include "actors/node/tls/caller.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr std::chrono::seconds connect_patience{8};
/// A whole farm may be waiting for its turn.
constexpr std::chrono::minutes answer_patience{2};
constexpr unsigned dials_between_looks = 4;
/// Dials come faster then, and a look at a machine that is gone would delay a takeover.
constexpr unsigned dials_between_looks_with_standby = 64;
constexpr std::size_t address_limit = 1024;
constexpr std::uint64_t certificate_limit = 16384;

}  // namespace

MasterContact::MasterContact(const AgentSettings& settings, const AgentHome& home,
                             const AgentIdentity& identity, Signpost signpost)
    : home_(home),
      signpost_(settings.connect || !settings.connect_file.empty() ? Signpost()
                                                                   : std::move(signpost)),
      has_own_way_(settings.connect.has_value()),
      known_url_(identity.master_url),
      master_(settings.connect.value_or(identity.cluster)),
      chosen_(master_),
      masters_(identity.masters),
      epoch_(identity.epoch),
      connect_file_(settings.connect_file),
      credentials_(identity.credentials) {}

void MasterContact::look_for_master() {
  if (!signpost_.ask) {
    return;
  }
  const unsigned interval =
      ways().size() > 1 ? dials_between_looks_with_standby : dials_between_looks;
  if (failed_dials_ == 0 ? signpost_.url == known_url_ : failed_dials_ % interval != 0) {
    return;
  }
  const auto address =
      result_of([&] { return signpost_.ask(fingerprint_of(credentials().authority)); });
  if (address) {
    const std::lock_guard lock(mutex_);
    chosen_ = master_ = address.value();
    has_followed_signpost_ = true;
  } else if (std::exchange(complaint_, address.error().what()) != address.error().what()) {
    report_warning("--master doesn't show the way, so this agent dials {}: {}", own_way().text(),
                   complaint_);
  }
}

void MasterContact::note_dial(bool has_succeeded) {
  failed_dials_ = has_succeeded ? 0 : failed_dials_ + 1;
  if (has_succeeded && std::exchange(has_followed_signpost_, false)) {
    known_url_ = signpost_.url;
    result_of([&] { home_.keep_way_to_master(signpost_.url, own_way()); });
  }
}

std::vector<Address> MasterContact::ways() const {
  std::vector<Address> ways{own_way()};
  const std::lock_guard lock(mutex_);
  // Whichever master runs the farm opens the tunnel that a connect file names.
  for (const std::string& text : connect_file_.empty() ? masters_ : std::vector<std::string>()) {
    if (const Address way = Address::parse(text); std::ranges::count(ways, way) == 0) {
      ways.push_back(way);
    }
  }
  // One that was frozen and has been replaced would take the connection, and never answer.
  if (!has_own_way_ && !masters_.empty()) {
    std::ranges::stable_partition(
        ways, [this](const Address& way) { return way.text() == masters_.front(); });
  }
  return ways;
}

std::vector<Address> MasterContact::other_ways() const {
  const Address own = own_way();
  const std::lock_guard lock(mutex_);
  if (!connect_file_.empty()) {
    return own == reached_ ? std::vector<Address>() : std::vector{own};
  }
  std::vector<Address> ways;
  std::ranges::transform(masters_ | std::views::drop(1), std::back_inserter(ways), Address::parse);
  return ways;
}

void MasterContact::choose(const Address& way) {
  const std::lock_guard lock(mutex_);
  chosen_ = way;
}

void MasterContact::choose_last_reached() {
  const std::lock_guard lock(mutex_);
  chosen_ = reached_;
}

Address MasterContact::chosen() const {
  const std::lock_guard lock(mutex_);
  return chosen_;
}

void MasterContact::admit(Epoch epoch) {
  if (epoch != Epoch{} && epoch < epoch_) {
    throw Error(Error::Kind::unavailable,
                fmt::format("the master at {} has lost its lease", chosen().text()));
  }
  if (std::exchange(epoch_, epoch) != epoch) {
    result_of([&] { home_.keep_epoch(epoch); });  // A full disk must not keep it from reporting so.
  }
  if (epoch == Epoch{}) {
    learn({});
  }
  const std::lock_guard lock(mutex_);
  reached_ = chosen_;
}

void MasterContact::learn(const std::vector<std::string>& masters) {
  std::unique_lock lock(mutex_);
  if (std::exchange(masters_, masters) != masters) {
    lock.unlock();
    result_of([&] { home_.keep_masters(masters); });
  }
}

Address MasterContact::own_way() const {
  if (connect_file_.empty()) {
    const std::lock_guard lock(mutex_);
    return master_;
  }
  const auto address = result_of([&] {
    std::string word;
    std::istringstream(File(connect_file_, O_RDONLY).read_at(0, address_limit)) >> word;
    return Address::parse(word);
  });
  if (!address) {
    throw Error(Error::Kind::unavailable,
                fmt::format("{} holds no address of the master: {}", connect_file_.string(),
                            address.error().what()));
  }
  return address.value();
}

std::string MasterContact::describe_master() const {
  return connect_file_.empty() ? chosen().text() : "the address in " + connect_file_.string();
}

Credentials MasterContact::credentials() const {
  const std::lock_guard lock(mutex_);
  return credentials_;
}

fs::path MasterContact::fetch_program() const {
  return Programs(home_.path()).fetch(std::bind_front(&MasterContact::ask, this));
}

void MasterContact::renew_certificate() {
  // Asking costs a handshake, which would double the work of a farm that enrols all at once.
  const auto written = fs::last_write_time(home_.path() / "membership.json");
  if (std::chrono::abs(std::chrono::seconds(std::time(nullptr) - written)) <
      std::chrono::hours(12)) {
    return;
  }
  std::string certificate;
  ask("certificate", certificate_limit, [&](std::string_view bytes) { certificate += bytes; });
  if (certificate.empty()) {
    return;
  }
  if (fingerprint_of(certificate) != fingerprint_of(credentials().certificate)) {
    throw Error(Error::Kind::invalid, "the master sent a certificate for another key");
  }
  home_.keep_certificate(certificate);
  const std::lock_guard lock(mutex_);
  credentials_.certificate = certificate;
  report_info("renewed this agent's certificate");
}

void MasterContact::ask(const std::string& request, std::uint64_t limit,
                        const Errand::Sink& sink) const {
  Caller caller(credentials(), chosen(), aborted_);
  Errand(caller.call_for_errand(std::chrono::steady_clock::now() + connect_patience),
         answer_patience, aborted_)
      .ask(request, limit, sink);
}

}  // namespace drover
