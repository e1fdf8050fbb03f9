#include "actors/agent/uplink/master_contact.hpp"

#include <sstream>

#include "actors/node/tls/caller.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr std::chrono::seconds connect_patience{8};
/// A whole farm may be waiting for its turn.
constexpr std::chrono::minutes answer_patience{2};
constexpr unsigned dials_between_looks = 4;
constexpr std::size_t address_limit = 1024;
constexpr std::uint64_t certificate_limit = 16384;

}  // namespace

MasterContact::MasterContact(const AgentSettings& settings, const AgentHome& home,
                             const AgentIdentity& identity, Signpost signpost)
    : home_(home),
      signpost_(settings.connect || !settings.connect_file.empty() ? Signpost()
                                                                   : std::move(signpost)),
      known_url_(identity.master_url),
      master_(settings.connect.value_or(identity.cluster)),
      connect_file_(settings.connect_file),
      credentials_(identity.credentials) {}

void MasterContact::look_for_master() {
  const bool is_due =
      failed_dials_ == 0 ? signpost_.url != known_url_ : failed_dials_ % dials_between_looks == 0;
  if (!signpost_.ask || !is_due) {
    return;
  }
  const auto address =
      result_of([&] { return signpost_.ask(fingerprint_of(credentials().authority)); });
  if (address) {
    const std::lock_guard lock(mutex_);
    master_ = address.value();
    has_followed_signpost_ = true;
  } else if (std::exchange(complaint_, address.error().what()) != address.error().what()) {
    report_warning("--master doesn't show the way, so this agent dials {}: {}", master().text(),
                   complaint_);
  }
}

void MasterContact::note_dial(bool has_succeeded) {
  failed_dials_ = has_succeeded ? 0 : failed_dials_ + 1;
  if (has_succeeded && std::exchange(has_followed_signpost_, false)) {
    known_url_ = signpost_.url;
    result_of([&] { home_.keep_way_to_master(signpost_.url, master()); });
  }
}

Address MasterContact::master() const {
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
  return connect_file_.empty() ? master().text() : "the address in " + connect_file_.string();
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
  const std::lock_guard lock(mutex_);
  if (fingerprint_of(certificate) != fingerprint_of(credentials_.certificate)) {
    throw Error(Error::Kind::invalid, "the master sent a certificate for another key");
  }
  home_.keep_certificate(certificate);
  credentials_.certificate = certificate;
  report_info("renewed this agent's certificate");
}

void MasterContact::ask(const std::string& request, std::uint64_t limit,
                        const Errand::Sink& sink) const {
  Caller caller(credentials(), master(), aborted_);
  Errand(caller.call_for_errand(std::chrono::steady_clock::now() + connect_patience),
         answer_patience, aborted_)
      .ask(request, limit, sink);
}

}  // namespace drover
