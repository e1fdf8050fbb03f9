#include "actors/admin/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using Diagnosis = std::vector<Finding>;

constexpr auto slow_sync = 50ms;
constexpr auto stalled_sync = 2s;
constexpr double far_round_trip_ms = 100;
constexpr double flapping_reconnections = 3;
constexpr double thrashing_refetches = 10;
constexpr double full_spool_share = 0.9;
constexpr std::uint64_t deep_mailbox = 1000;
constexpr std::size_t findings_of_a_kind = 5;

std::string time_of(Latencies::Seconds time) {
  return describe_duration(std::chrono::round<Duration>(time));
}

std::string size_in(const ExaminedActor& actor, const std::string& key) {
  return describe_size(static_cast<std::uint64_t>(actor.number(key)));
}

std::string build_of(const ExaminedActor& actor) {
  return fmt::format("{} {:.0f}", actor.text("job"), actor.number("build"));
}

void examine_services(const Examination& farm, Diagnosis& found) {
  const std::string& store = farm.farm.store_trouble;
  const ExaminedActor* storage = farm.storage();
  const Error::Source source = farm.farm.store_trouble_source;
  const std::string bucket = source == Error::Source::bucket ? store
                             : storage != nullptr            ? storage->text("trouble")
                                                             : "";
  const auto add = [&](const char* kind, const std::string& why, const std::string& advice) {
    found.push_back({kind, "No build can start or end: " + why + ".",
                     advice + " The master goes on by itself, and loses nothing."});
  };
  if (!bucket.empty()) {
    add("failing-bucket", bucket,
        "Check the bucket, the way to it, and the master's AWS_ variables.");
  }
  if (source == Error::Source::database) {
    add("failing-database", store, "Check the database, and the master's way to it.");
  } else if (!store.empty() && source == Error::Source::own) {
    add("failing-disk", store, "Make room or repair the disk.");
  }
  if (storage != nullptr && bucket.empty() && !storage->text("upkeep_trouble").empty()) {
    found.push_back(
        {"untidy-bucket", "Old builds stay in the bucket: " + storage->text("upkeep_trouble") + ".",
         "The master must be allowed to list, read, write and delete below its prefix."});
  }
  if (farm.lease.masters.size() > 1 && farm.lease.doubt.empty() &&
      std::ranges::count_if(farm.lease.masters, &MasterRecord::is_alive) == 1) {
    found.push_back(
        {"no-standby",
         fmt::format("No master could take over: {} has been silent for {}.",
                     farm.lease.masters[1].name, describe_duration(farm.lease.masters[1].silence)),
         "Start it again, or see what it reports."});
  }
}

void examine_disk(const Examination& farm, Diagnosis& found) {
  if (farm.free_bytes < std::min<std::uint64_t>(farm.disk_bytes / 20, 5 * gibibyte)) {
    found.push_back({"full-disk",
                     fmt::format("The master's disk is nearly full: {} is free for {}.",
                                 describe_size(farm.free_bytes), farm.home),
                     "Make room, or lower --history-limit or the jobs' \"keep\"."});
  }
  if (!farm.lease.masters.empty()) {
    return;  // It syncs nothing.
  }
  if (const auto longest = std::max(farm.log_syncs.longest_running, farm.commits.longest_running);
      longest >= stalled_sync) {
    found.push_back(
        {"stalled-disk",
         fmt::format("A sync in {} has not returned for {}.", farm.home, time_of(longest)),
         "Look at that disk, and at what else writes to it. Running builds go on."});
  }
  const bool logs_are_slower = farm.log_syncs.recent_median > farm.commits.recent_median;
  const Latencies::Reading& syncs = logs_are_slower ? farm.log_syncs : farm.commits;
  if (syncs.recent_median >= slow_sync) {
    found.push_back(
        {"slow-disk",
         fmt::format("The master's disk is slow to sync: recent syncs of {} in {} took {} at the "
                     "median, and up to {}. Each build waits for a few at its start and its end.",
                     logs_are_slower ? "logs" : "state", farm.home, time_of(syncs.recent_median),
                     time_of(syncs.recent_longest)),
         "Move the home to a faster or less busy disk. Until then, prefer the log policies staged "
         "and batched to durable."});
  }
}

void examine_writers(const Examination& farm, std::string_view kind, std::string_view stream,
                     Diagnosis& found) {
  for (const ExaminedActor* writer : farm.on_master(kind)) {
    if (const std::string trouble = writer->text("trouble"); !trouble.empty()) {
      found.push_back(
          {"held-log",
           fmt::format("The {} of {} is held up: {}.", stream, build_of(*writer), trouble),
           farm.storage() != nullptr
               ? "Put that right, in the bucket or on the disk. Its agent keeps the bytes until "
                 "the bucket has them."
               : "Make room or repair the disk; the agent keeps the bytes until then. If the file "
                 "has been deleted, put it back and restart the master before the agent's spool "
                 "fills."});
    }
  }
}

void examine_logs(const Examination& farm, Diagnosis& found) {
  examine_writers(farm, "log-writer", "log", found);
  examine_writers(farm, "artifact-writer", "archive of artifacts", found);
  examine_writers(farm, "report-writer", "test report", found);
  for (const ExaminedActor* writer : farm.on_master("log-writer")) {
    if (const std::string fault = writer->text("staging_fault"); !fault.empty()) {
      found.push_back(
          {"full-staging",
           fmt::format("The log of {} is no longer staged: {}.", build_of(*writer), fault),
           "Raise --staging-quota, or give --staging more room."});
    }
  }
  for (const ExaminedActor* shipper : farm.of_kind("log-shipper")) {
    if (shipper->number("spool_bytes") > full_spool_share * shipper->number("spool_limit")) {
      found.push_back(
          {"full-spool",
           fmt::format("The spool of {} on {} is full at {}, so its step is slowed.",
                       build_of(*shipper), shipper->status.node, size_in(*shipper, "spool_bytes")),
           "It prints faster than the link or the master's disk can take. Print less, "
           "or raise the agent's --spool-limit."});
    }
  }
}

bool matches(const Want& want, const AgentView& agent) {
  std::set<std::string> offered(agent.labels.begin(), agent.labels.end());
  offered.insert(agent.name);
  return agent.state == AgentState::online && agent.teams.admits(want.needs.team) &&
         want.expression.matches(offered);
}

void examine_queue(const Examination& farm, Diagnosis& found) {
  if (farm.farm.queue_paused) {
    found.push_back({"paused-queue",
                     fmt::format("The queue is paused, and holds {}.", farm.farm.queued),
                     "`drover queue resume` lets builds start."});
  }
  for (const auto& [want, build] : farm.waiting) {
    const auto could_start = [&wanted = want](const PoolContents& one) {
      return !one.pool.is_removed && one.pool.teams.admits(wanted.needs.team) &&
             wanted.expression.matches({one.pool.labels.begin(), one.pool.labels.end()});
    };
    std::set<std::string> lacks;  // An empty one for an agent that lacks nothing.
    for (const AgentView& agent : farm.agents) {
      if (matches(want, agent)) {
        const std::string unmet = want.needs.unmet_by(agent.shortcomings, agent.teams);
        lacks.insert(unmet.empty() ? "" : agent.name + " " + unmet);
      }
    }
    if (lacks.contains("") || std::ranges::any_of(farm.pools, could_start)) {
      continue;
    }
    const std::string stuck = fmt::format("{} {} can't start", build.job, build.number);
    found.push_back(
        lacks.empty()
            ? Finding{"unmatched-labels",
                      fmt::format("{}: no online agent {}.", stuck,
                                  want.labels.empty() ? "is there" : "matches " + want.labels),
                      "Start or resume such an agent, or correct the labels. `drover agents` "
                      "lists what each one offers."}
            : Finding{"unfit-agents", fmt::format("{}: agent {}.", stuck, *lacks.begin()),
                      "A sandbox needs bubblewrap and user namespaces, and an image needs podman. "
                      "Install them there, and restart the agent."});
  }
}

/// Builds that wait for other builds do this, as when a step calls `drover run`.
void examine_standstill(const Examination& farm, Diagnosis& found) {
  constexpr Duration long_standstill = std::chrono::minutes(1);
  for (const auto& [want, build] : farm.waiting) {
    std::uint32_t held = 0;
    bool has_room = false;
    for (const AgentView& agent : farm.agents) {
      if (matches(want, agent)) {
        held += agent.busy;
        has_room = has_room || agent.busy < agent.executors;
      }
    }
    if (held > 0 && !has_room && !farm.farm.queue_paused &&
        farm.farm.still_for >= long_standstill) {
      found.push_back(
          {"standstill",
           fmt::format("All {} executors that {} {} could use are held, and no build has "
                       "started or ended for {}.",
                       held, build.job, build.number, describe_duration(farm.farm.still_for)),
           "See what holds them with `drover builds --state running`. A step that waits for "
           "another build keeps its executor; make those builds stages of one job. Otherwise add "
           "agents."});
      return;
    }
  }
}

void examine_agents(const Examination& farm, Diagnosis& found) {
  for (const AgentView& agent : farm.agents) {
    if (agent.state == AgentState::offline) {
      found.push_back({"offline-agent",
                       fmt::format("Agent {} has been offline for {}.", agent.name,
                                   describe_duration(agent.offline_for)),
                       "Start it again, or take it out with `drover agents remove`."});
    } else if (!agent.why.empty()) {
      found.push_back({"troubled-agent",
                       fmt::format("Agent {} takes no builds: {}.", agent.name, agent.why),
                       "Put that right on its machine. It then comes back by itself."});
    }
  }
  for (const ExaminedActor* agent : farm.of_kind("agent")) {
    if (const double count = agent->number("set_aside"); count > 0) {
      found.push_back(
          {"undeletable-files",
           fmt::format("Agent {} has set aside what builds left and it can't delete: {}{}.",
                       agent->status.node, agent->text("first_set_aside"),
                       count > 1 ? fmt::format(", and {} more", count - 1) : ""),
           "Unmount what is mounted there, and then delete it as root. Containers that run as "
           "the agent's user leave no such files."});
    }
  }
  for (const ExaminedActor* session : farm.on_master("session")) {
    const std::string agent = session->text("agent");
    if (const double count = session->number("recent_reconnections");
        count >= flapping_reconnections) {
      found.push_back(
          {"flapping-agent",
           fmt::format("Agent {} has reconnected {} times in ten minutes.", agent, count),
           "Its own output says why. Look for a firewall that drops connections, an "
           "overloaded machine, or a service that keeps restarting it."});
    }
    if (const double time = session->number("shortest_round_trip_ms"); time >= far_round_trip_ms) {
      found.push_back(
          {"far-agent",
           fmt::format("Agent {} is far away: a round trip takes {:.0f} ms.", agent, time),
           fmt::format("A JVM tool's first run there is slower. `drover cache {} warm "
                       "JOB` sends its files ahead.",
                       agent)});
    }
  }
  for (const ExaminedActor* cache : farm.of_kind("class-cache")) {
    if (const double count = cache->number("refetches");
        count >= thrashing_refetches && 10 * count >= cache->number("hits")) {
      found.push_back({"thrashing-cache",
                       fmt::format("The cache of {} is too small at {}: {} times it fetched a file "
                                   "that it had evicted.",
                                   cache->status.node, size_in(*cache, "limit"), count),
                       "Raise its --cache-limit, or use labels to give it fewer tools."});
    }
  }
}

void examine_supplies(const Examination& farm, Diagnosis& found) {
  for (const auto& [job, kind, name] : farm.lacks) {
    found.push_back({"missing-" + kind,
                     fmt::format("Job {} can't run: there is no {} {}.", job, kind, name),
                     fmt::format("Add it with `{}`, or take it out of the job.",
                                 kind == "secret" ? command_to_set(name)
                                                  : fmt::format("drover {}s add {}", kind, name))});
  }
  for (const std::string& tool : farm.incomplete_tools) {
    found.push_back({"damaged-tool", fmt::format("The master has lost files of the tool {}.", tool),
                     fmt::format("`drover tools add {} DIR` sends them again.", tool)});
  }
  for (const ExaminedActor* mirror : farm.on_master("mirror")) {
    if (const std::string trouble = mirror->text("trouble"); !trouble.empty()) {
      found.push_back(
          {"failing-mirror", fmt::format("The {}.", trouble),
           "Check its URL and its secret with `drover mirrors`, and the master's way to it. "
           "What it has fetched before is still served."});
    }
  }
}

void examine_outside(const Examination& farm, Diagnosis& found) {
  if (!farm.sign_in_trouble.empty()) {
    found.push_back(
        {"failing-sign-in", fmt::format("Nobody can sign in: {}.", farm.sign_in_trouble),
         "Check --oidc-issuer, and the master's way there. Tokens and sessions go on working."});
  }
  for (const ExaminedActor* watcher : farm.on_master("watcher")) {
    if (const std::string trouble = watcher->text("trouble"); !trouble.empty()) {
      found.push_back(
          {"failing-repository",
           fmt::format("The repository {} can't be followed: {}.", watcher->text("url"), trouble),
           "Check the job's \"source\" and its secrets, and the master's way there. "
           "Nothing counts as deleted meanwhile, and what is pushed is built afterwards."});
    }
  }
  for (const ExaminedActor* pool : farm.on_master("pool")) {
    if (const std::string trouble = pool->text("trouble"); !trouble.empty()) {
      found.push_back({"failing-pool",
                       fmt::format("Pool {} is in trouble: {}.", pool->text("name"), trouble),
                       "It tries again by itself. `drover pools add` changes its commands."});
    }
  }
  for (const auto& [destination, waiting, oldest, trouble] : farm.outbox) {
    if (!trouble.empty()) {
      found.push_back({"stuck-outbox",
                       fmt::format("The master can't send {}, of which {} wait: {}.", destination,
                                   waiting, trouble),
                       "Check the address and the secret; it tries again for three days. `drover "
                       "outbox` lists what waits, and `drover outbox drop` gives it up."});
    }
  }
}

void examine_actors(const Examination& farm, Diagnosis& found) {
  for (const ExaminedActor& examined : farm.actors) {
    const ActorStatus& actor = examined.status;
    // An agent that is offline has its own finding, and one that has just left the farm needs none.
    const auto is_connected = [&](const AgentView& agent) {
      return agent.name == actor.node && agent.state != AgentState::offline;
    };
    if (!actor.answered &&
        (actor.node == "master" || std::ranges::any_of(farm.agents, is_connected))) {
      found.push_back({"silent-actor", fmt::format("{} doesn't answer.", actor.id),
                       "Its machine may be frozen or overloaded, or its link silent."});
    }
    if (actor.mailbox >= deep_mailbox) {
      found.push_back({"deep-mailbox",
                       fmt::format("{} is {} messages behind.", actor.id, actor.mailbox),
                       "Its machine is probably short of processor time."});
    }
    if (actor.restarts > 0) {
      found.push_back({"crashed-actor",
                       fmt::format("{} has crashed and been restarted, {} so far: {}.", actor.id,
                                   actor.restarts, actor.last_crash),
                       "Unless that names a fault of the machine, it is a bug worth reporting."});
    }
  }
}

Diagnosis abridged(const Diagnosis& all) {
  std::map<std::string, std::size_t> totals;
  for (const Finding& finding : all) {
    ++totals[finding.kind];
  }
  Diagnosis kept;
  std::map<std::string, std::size_t> counts;
  for (Finding finding : all) {
    const std::size_t count = ++counts[finding.kind];
    if (count == findings_of_a_kind && totals[finding.kind] > count) {
      finding.problem += fmt::format(" The same goes for {} more.", totals[finding.kind] - count);
    }
    if (count <= findings_of_a_kind) {
      kept.push_back(finding);
    }
  }
  return kept;
}

}  // namespace

std::vector<Finding> diagnose(const Examination& farm) {
  Diagnosis found;
  for (const auto examine :
       {examine_services, examine_disk, examine_logs, examine_queue, examine_standstill,
        examine_agents, examine_supplies, examine_outside, examine_actors}) {
    examine(farm, found);
  }
  return abridged(found);
}

}  // namespace drover
