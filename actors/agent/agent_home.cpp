#include "actors/agent/agent_home.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "actors/agent/workspaces.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"

namespace drover {
namespace {

constexpr int home_format = 1;
constexpr std::uint64_t min_free_inodes = 64;

template <class Make>
std::string read_or_make(const fs::path& file, Make make) {
  if (auto content = read_file_if_exists(file)) {
    return *content;
  }
  std::string content = make();
  replace_file_durably(file, content, 0600);
  return content;
}

/// An agent that died just after recording an attempt has started no keeper. Without the record,
/// the master queues the attempt again.
void drop_if_unbegun(const BuildFolder& folder) {
  const auto has_begun = [&] {
    return fs::exists(folder.spool()) || fs::exists(folder.progress());
  };
  const auto has_keeper = [&] {
    char news = 0;
    return ::read(open_named_pipe(folder.wake(), O_RDONLY).get(), &news, 1) != 0;
  };
  // A keeper may have begun and ended between the first two looks.
  if (!has_begun() && !has_keeper() && !has_begun()) {
    remove_tree(folder.path());
  }
}

}  // namespace

AgentHome::AgentHome(const fs::path& folder) : home_(folder, "agent", home_format) {
  create_folder_durably(home_ / "builds", 0700);
  fs::create_directory(workspaces());
}

AgentIdentity AgentHome::identity(const std::string& name, const AgentNode::Enrol& enrol) const {
  // The key comes first, so that an enrolment whose answer was lost can be repeated.
  const std::string key = read_or_make(home_ / "agent.key", make_key);
  const auto member = nlohmann::json::parse(read_or_make(home_ / "membership.json", [&] {
    const std::string chosen = name.empty() ? host_name() : name;
    check_name("agent", chosen);
    const Membership membership = enrol(chosen, make_certificate_request(key, chosen));
    return nlohmann::json{{"name", chosen},
                          {"certificate", membership.certificate},
                          {"authority", membership.authority},
                          {"cluster", membership.cluster.text()},
                          {"master_url", membership.master_url}}
        .dump(2);
  }));
  AgentIdentity identity{member.at("name"),
                         {key, member.at("certificate"), member.at("authority")},
                         Address::parse(member.at("cluster").get<std::string>()),
                         member.value("master_url", ""),
                         member.value("masters", std::vector<std::string>()),
                         member.value("epoch", Epoch{})};
  if (!name.empty() && name != identity.name) {
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} belongs to agent {}; give {} a --home of its own",
                            home_.path().string(), identity.name, name));
  }
  return identity;
}

void AgentHome::keep_certificate(const std::string& renewed) const {
  amend_membership({{"certificate", renewed}});
}

void AgentHome::keep_way_to_master(const std::string& url, const Address& cluster) const {
  amend_membership({{"master_url", url}, {"cluster", cluster.text()}});
}

void AgentHome::keep_masters(const std::vector<std::string>& masters) const {
  amend_membership({{"masters", masters}});
}

void AgentHome::keep_epoch(Epoch epoch) const { amend_membership({{"epoch", epoch}}); }

void AgentHome::amend_membership(const nlohmann::json& changes) const {
  const std::lock_guard lock(membership_mutex_);
  auto member = nlohmann::json::parse(read_file(home_ / "membership.json"));
  member.update(changes);
  replace_file_durably(home_ / "membership.json", member.dump(2), 0600);
}

void AgentHome::forget_identity() const {
  fs::remove(home_ / "membership.json");
  fs::remove(home_ / "agent.key");
}

Holdings AgentHome::holdings() const {
  // The ledger's name goes with the records if they are deleted. It includes the boot, because a
  // machine may come back from a snapshot that lacks some of them, and the inode, which a copy of
  // the home doesn't share.
  const fs::path file = home_ / "builds/ledger";
  const std::string name = read_or_make(file, [] { return random_hex(8); });
  struct stat status {};
  ::stat(file.c_str(), &status);
  Holdings holdings{fmt::format("{}/{}/{}", name, boot_id(), status.st_ino)};
  for (const fs::path& entry :
       std::vector<fs::path>(fs::directory_iterator(home_ / "builds"), {})) {
    if (const auto number = std::strtoull(entry.filename().c_str(), nullptr, 10)) {
      const AttemptId id{number};
      const auto plan = build(id).read_plan();
      if (plan) {
        result_of([&] { drop_if_unbegun(build(id)); });
      }
      if (fs::exists(entry)) {
        holdings.attempts.push_back(plan.value_or(Plan{{id, {"unknown", number}}}));
      }
    }
  }
  return holdings;
}

std::string AgentHome::disk_trouble(std::uint64_t min_free) const {
  const std::string folder = home_.path().string();
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0) {
    throw_errno("cannot examine " + folder);
  }
  const std::uint64_t wanted =
      std::min(std::max(min_free, kibibyte), disk.f_blocks * disk.f_frsize / 10);
  if ((disk.f_flag & ST_RDONLY) != 0) {
    return fmt::format("its disk is read-only at {}", folder);
  }
  if (disk.f_bavail * disk.f_frsize < wanted) {
    return fmt::format("its disk has less than {} free for {}", describe_size(wanted), folder);
  }
  if (disk.f_files > 0 && disk.f_favail < min_free_inodes) {
    return fmt::format("its disk has run out of inodes for {}", folder);
  }
  for (const fs::path& needed : {home_ / "builds", workspaces()}) {
    ::mkdir(needed.c_str(), 0700);
    if (::access((needed / ".").c_str(), W_OK) != 0) {
      return fmt::format("it cannot write to {}", needed.string());
    }
  }
  return "";
}

std::vector<fs::path> AgentHome::set_aside() const {
  std::vector<fs::path> found = set_aside_workspaces(workspaces());
  for (const fs::path& folder : {home_ / "builds", cache() / "v1" / "tools"}) {
    std::ranges::move(set_aside_in(folder), std::back_inserter(found));
  }
  return found;
}

BuildFolder AgentHome::build(AttemptId id) const {
  return BuildFolder(home_ / "builds" / std::to_string(to_number(id)));
}

}  // namespace drover
