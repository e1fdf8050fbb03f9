#include "actors/admin/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace drover {
namespace {

using Samples = std::map<std::string, double>;

/// A label's values are names, but an agent may call its actors anything.
std::string as_label(std::string text) {
  const auto is_odd = [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; };
  std::ranges::replace_if(text, is_odd, '?');
  return text.substr(0, 64);
}

class Page {
 public:
  void add(std::string_view name, std::string_view help, auto value) {
    begin(name, help);
    text += fmt::format("drover_{} {}\n", name, value);
  }

  void add(std::string_view name, std::string_view help, std::string_view label,
           const Samples& samples) {
    begin(name, help);
    for (const auto& [key, value] : samples) {
      text += fmt::format("drover_{}{{{}=\"{}\"}} {}\n", name, label, key, value);
    }
  }

  void add(std::string_view name, std::string_view help, const Latencies::Reading& reading) {
    begin(name, help);
    for (std::size_t index = 0; index < Latencies::bounds.size(); ++index) {
      text += fmt::format("drover_{}_bucket{{le=\"{}\"}} {}\n", name, Latencies::bounds.at(index),
                          reading.within.at(index));
    }
    text += fmt::format(
        "drover_{0}_bucket{{le=\"+Inf\"}} {1}\ndrover_{0}_sum {2}\n"
        "drover_{0}_count {1}\n",
        name, reading.count, reading.sum.count());
  }

  std::string text;

 private:
  /// By Prometheus's conventions, the name gives the type.
  void begin(std::string_view name, std::string_view help) {
    const char* type = name.ends_with("_total")              ? "counter"
                       : name.ends_with("_duration_seconds") ? "histogram"
                                                             : "gauge";
    text += fmt::format("# HELP drover_{0} {1}\n# TYPE drover_{0} {2}\n", name, help, type);
  }
};

/// An actor on the master that serves one agent has that agent's name as its own.
Samples by_agent(const Examination& farm, std::string_view kind, const std::string& key,
                 double scale = 1) {
  Samples samples;
  for (const ExaminedActor* actor : farm.of_kind(kind)) {
    const ActorStatus& status = actor->status;
    const bool is_on_master = kind == "prefetch" || kind == "session";
    if (is_on_master == (status.node == "master")) {
      samples[as_label(is_on_master ? status.id.substr(status.id.rfind('/') + 1) : status.node)] +=
          actor->number(key) * scale;
    }
  }
  return samples;
}

/// With a zero for each of `all` that hasn't happened yet.
Samples tallied(const std::map<std::string, std::uint64_t>& counts, const auto& all) {
  Samples samples{counts.begin(), counts.end()};
  for (const std::string_view name : all) {
    samples.emplace(name, 0);
  }
  return samples;
}

void add_builds(Page& page, const Examination& farm) {
  page.add("queue_length", "Builds that wait.", farm.farm.queued);
  page.add("stages_queued",
           "Stages that wait for an executor or a lock; a build without stages is one.",
           farm.farm.queued_attempts);
  page.add("queue_paused", "1 while the queue is paused.", farm.farm.queue_paused ? 1 : 0);
  page.add("builds_running", "Builds that have started and not ended.", farm.farm.running);
  page.add("stages_total", "Attempts at pipelines' stages that have ended.", "result",
           tallied(farm.stage_results, names(BuildResult{})));
  page.add("builds_total", "Builds that have ended on an agent.", "result",
           tallied(farm.results, names(BuildResult{})));

  Samples agents{{"online", 0}, {"offline", 0}, {"draining", 0}};
  std::uint64_t executors = 0;
  for (const AgentView& agent : farm.agents) {
    ++agents[std::string(name_of(agent.state))];
    executors += agent.state == AgentState::online ? agent.executors : 0;
  }
  page.add("agents", "Agents in the farm.", "state", agents);
  page.add("executors", "Executors of the online agents.", executors);
  page.add("agent_round_trip_seconds", "The latest heartbeat's round trip.", "agent",
           by_agent(farm, "session", "round_trip_ms", 1e-3));
}

void add_disk(Page& page, const Examination& farm) {
  page.add("log_bytes_total", "Bytes written to logs.", farm.log_bytes);
  page.add("log_lag_bytes", "Bytes of logs that are written and not yet synced.",
           farm.unsynced_log_bytes);
  page.add("spool_bytes", "Bytes of logs that an agent holds.", "agent",
           by_agent(farm, "log-shipper", "spool_bytes"));
  page.add("log_sync_duration_seconds", "Syncs of logs.", farm.log_syncs);
  page.add("store_commit_duration_seconds", "Group commits of state.", farm.commits);
  page.add("sync_barriers_total", "Syncs that all waiting streams shared, on a slow disk.",
           farm.barriers);
  page.add("reserved_starts_total", "Starts that waited for no commit, on a slow disk.",
           farm.reserved_starts);
  page.add("disk_free_bytes", "Room on the disk of the master's home.", farm.free_bytes);
}

void add_services(Page& page, const Examination& farm) {
  if (const auto& masters = farm.lease.masters; !masters.empty()) {
    page.add("database_up", "1 while the database renews this master's lease.",
             farm.lease.doubt.empty() ? 1 : 0);
    page.add("lease_epoch", "Rises at every takeover.",
             static_cast<std::uint64_t>(farm.lease.epoch));
    page.add("standbys", "Masters that are ready to take over.",
             std::ranges::count_if(masters, &MasterRecord::is_alive) - 1);
  }
  if (const ExaminedActor* storage = farm.storage()) {
    page.add("bucket_up", "1 while the bucket answers.",
             storage->status.answered && storage->text("trouble").empty() ? 1 : 0);
    page.add("bucket_requests_total", "Requests to the bucket, by method, or failed.", "kind",
             tallied(farm.bucket_requests, std::array{"GET", "PUT", "DELETE", "failed"}));
    page.add("storage_cache_bytes", "The bucket's streams that the home has too.",
             storage->number("cached_bytes"));
  }
}

void add_classes(Page& page, const Examination& farm) {
  const auto of_caches = [&](const char* key) { return by_agent(farm, "class-cache", key); };
  page.add("cache_bytes", "Jars, tools, dependencies and archives on an agent.", "agent",
           of_caches("bytes"));
  page.add("cache_hits_total", "Files that were whole when a build needed them.", "agent",
           of_caches("hits"));
  page.add("cache_misses_total", "Files that were not.", "agent", of_caches("misses"));
  page.add("cache_evictions_total", "Evicted files and archives.", "agent", of_caches("evictions"));
  page.add("class_round_trips_total", "Requests for classes that no hint had covered.", "agent",
           by_agent(farm, "prefetch", "round_trips"));
}

void add_supplies(Page& page, const Examination& farm) {
  Samples sizes;
  for (const ToolRecord& tool : farm.tools) {
    sizes[tool.current.name] = static_cast<double>(tool.bytes);
  }
  page.add("tool_bytes", "The size of a tool's current version.", "tool", sizes);
  const auto of_mirrors = [&](const char* key) {
    Samples samples;
    for (const ExaminedActor* mirror : farm.on_master("mirror")) {
      samples[mirror->text("name")] = mirror->number(key);
    }
    return samples;
  };
  page.add("mirror_bytes", "The files that a mirror keeps.", "mirror", of_mirrors("bytes"));
  page.add("mirror_hits_total", "Files served without asking upstream.", "mirror",
           of_mirrors("hits"));
  page.add("mirror_downloads_total", "Files fetched from upstream.", "mirror",
           of_mirrors("downloads"));
  page.add("mirror_failures_total", "Files that a build waited for, and upstream failed to give.",
           "mirror", of_mirrors("failures"));
  page.add("mirror_round_trips_total", "Requests for mirrors' files that had not been pushed.",
           "agent", by_agent(farm, "prefetch", "files_requested"));
}

void add_outside(Page& page, const Examination& farm) {
  Samples repositories{{"ok", 0}, {"failing", 0}};
  for (const ExaminedActor* watcher : farm.on_master("watcher")) {
    ++repositories[watcher->text("trouble").empty() ? "ok" : "failing"];
  }
  page.add("repositories", "Repositories that are watched.", "state", repositories);
  page.add("repository_looks_total", "Times that the master has asked one for its refs.", "result",
           tallied(farm.looks, std::array{"ok", "failed"}));
  page.add("webhooks_total", "Webhooks that have come.", "result",
           tallied(farm.webhooks, std::array{"taken", "refused"}));
  std::size_t waiting = 0;
  for (const DestinationView& view : farm.outbox) {
    waiting += view.waiting;
  }
  page.add("outbox_length", "Statuses and notifications that wait.", waiting);
  page.add("outbox_tries_total", "Tries at sending one.", "result",
           tallied(farm.deliveries, std::array{"sent", "failed", "dropped"}));
}

void add_pools(Page& page, const Examination& farm) {
  Samples machines;
  Samples waiting;
  Samples failing;
  for (const ExaminedActor* pool : farm.on_master("pool")) {
    if (const std::string name = pool->text("name"); !name.empty()) {
      machines[name] = pool->number("machines");
      waiting[name] = pool->number("waiting");
      failing[name] = pool->text("trouble").empty() ? 0 : 1;
    }
  }
  page.add("pool_machines", "Machines that a pool has started and not yet stopped.", "pool",
           machines);
  page.add("pool_waiting", "Attempts that wait for a new agent of a pool.", "pool", waiting);
  page.add("pool_failing", "Whether a pool's commands fail.", "pool", failing);
}

void add_actors(Page& page, const Examination& farm) {
  Samples deepest;
  std::size_t silent = 0;
  for (const ExaminedActor& actor : farm.actors) {
    double& depth = deepest[as_label(actor.status.kind)];
    depth = std::max(depth, static_cast<double>(actor.status.mailbox));
    silent += actor.status.answered ? 0 : 1;
  }
  page.add("mailbox_depth", "The deepest mailbox among the actors of a kind.", "kind", deepest);
  page.add("actors_silent", "Actors and nodes that did not answer.", silent);
}

}  // namespace

std::string write_metrics(const Examination& farm) {
  Page page;
  for (const auto add : {add_builds, add_disk, add_services, add_classes, add_supplies, add_outside,
                         add_pools, add_actors}) {
    add(page, farm);
  }
  return page.text;
}

}  // namespace drover
