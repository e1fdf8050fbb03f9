#include "actors/master/farm.hpp"

#include <fmt/core.h>

#include "actors/classes/jar_store.hpp"
#include "actors/logs/log_store.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/secrets.hpp"
#include "actors/master/state/agent_table.hpp"
#include "actors/master/state/audit_table.hpp"
#include "actors/master/state/build_table.hpp"
#include "actors/master/state/database.hpp"
#include "actors/master/state/job_table.hpp"
#include "actors/master/state/token_table.hpp"
#include "actors/node/certificates.hpp"
#include "actors/node/token.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "config/labels.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration read_patience = 5s;
constexpr Duration change_patience = 60s;
constexpr Duration follow_patience = 15s;
/// How long an audit entry waits for a commit to ride with.
constexpr Duration audit_delay = 1s;
/// How long an agent must be offline before another may take its name.
constexpr Duration name_protection = 30s;
constexpr std::size_t idempotency_key_limit = 256;

template <class Handle>
Handle find(const MasterContext& context, const char* kind, const std::string& name = {}) {
  return context.node.directory.find<Handle>(actor_id(context.node.name, kind, name));
}

Error restarting() {
  return {Error::Kind::unavailable,
          "the master is restarting a part of itself, or its disk doesn't answer; try again"};
}

/// Blocks for the answer. Nothing if the actor is missing, ends or takes too long.
template <class Response, class Handle, class Request>
std::optional<Response> try_call(const Handle& actor, Request request, Duration patience) {
  std::optional<Response> answer;
  if (actor) {
    const caf::scoped_actor self(actor.home_system(), true);
    self->request(actor, patience, std::move(request))
        .receive([&](Response& response) { answer = std::move(response); },
                 [](const caf::error&) {});
  }
  return answer;
}

template <class Response, class Handle, class Request>
Response call(const Handle& actor, Request request, Duration patience = read_patience) {
  if (auto answer = try_call<Response>(actor, std::move(request), patience)) {
    return std::move(*answer);
  }
  throw restarting();
}

SchedulerActor scheduler(const MasterContext& context) {
  return find<SchedulerActor>(context, "scheduler");
}

template <class Request>
void change(const MasterContext& context, Request request) {
  call<Result<Done>>(scheduler(context), std::move(request), change_patience).value();
}

void commit(const MasterContext& context, Database::Change change) {
  call<Result<Done>>(find<StoreActor>(context, "store"), Commit{std::move(change)}, change_patience)
      .value();
}

/// Takes along deferred changes that are due. Without any, it costs no sync.
Commit empty_commit() {
  return {[](Sql&) {}};
}

/// Adds what is not stored: how far unfinished builds have got, and what they wait for.
void add_progress(const MasterContext& context, std::vector<BuildRecord>& builds) {
  Explain unfinished;
  for (BuildRecord& build : builds) {
    if (build.state == BuildState::running) {
      const auto actor = find<BuildActor>(context, "build", build.name.text());
      if (auto progress = try_call<Progress>(actor, GetProgress{}, 1s)) {
        build.steps = std::move(progress->steps);
        build.log = std::move(progress->log);
      } else {  // It has probably just finished.
        build = context.database.read(
            [&](Sql& sql) { return find_build(sql, build.id).value_or(build); });
      }
    }
    if (build.state != BuildState::finished) {
      unfinished.builds.push_back(build.id);
    }
  }
  if (unfinished.builds.empty()) {
    return;
  }
  const auto explained = call<Explanations>(scheduler(context), unfinished);
  const std::string store_trouble = context.database.trouble();
  auto reason = explained.reasons.begin();
  for (BuildRecord& build : builds) {
    if (build.state != BuildState::finished) {
      build.waiting_for = !build.log.trouble.empty() ? build.log.trouble
                          : !reason->empty()         ? *reason
                                                     : store_trouble;
      ++reason;
    }
  }
}

void check_jars(JarStore& jars, const Job& job) {
  for (const ClassPath& class_path : job.class_paths()) {
    for (const ClassPathFile& file : class_path.files) {
      if (!jars.has(file.digest, file.size)) {
        throw Error(
            Error::Kind::conflict,
            fmt::format("the master lacks the jar /{}; upload it before the job", file.path));
      }
    }
  }
}

void require_online(const std::vector<AgentView>& agents, const std::string& name) {
  const auto agent = std::ranges::find(agents, name, &AgentView::name);
  if (agent == agents.end()) {
    throw Error(
        Error::Kind::not_found,
        fmt::format("there is no agent {}; `drover agents` lists them", wording::quote(name)));
  }
  if (agent->state == AgentState::offline) {
    throw Error(Error::Kind::conflict,
                fmt::format("agent \"{}\" is offline; try again once it has connected", name));
  }
}

template <class Order>
void tell_prefetch(const MasterContext& context, const std::string& agent, Order order) {
  const auto prefetch = find<PrefetchActor>(context, "prefetch", agent);
  if (!prefetch) {
    throw restarting();
  }
  caf::anon_send(prefetch, std::move(order));
}

LogExtent stored_extent(const MasterContext& context, const BuildRecord& build) {
  return {context.logs->file_of(build.name).string(), build.log.durable, true};
}

/// How far an unfinished build's log goes, without waiting for more.
LogExtent present_extent(const MasterContext& context, const BuildRecord& build) {
  const auto actor = find<BuildActor>(context, "build", build.name.text());
  if (const auto progress = try_call<Progress>(actor, GetProgress{}, 1s)) {
    if (progress->log.readable == ByteOffset{}) {
      return {};
    }
    if (auto extent = try_call<LogExtent>(actor, AwaitLog{}, 1s); extent && !extent->file.empty()) {
      return *extent;
    }
  }
  const auto again = context.database.read([&](Sql& sql) { return find_build(sql, build.id); });
  return again && again->state == BuildState::finished ? stored_extent(context, *again)
                                                       : LogExtent{};
}

/// Gives `then` the answer, or an empty extent if none comes: the follower then asks again.
template <class Response, class Handle, class Request>
void ask_for_follower(const Handle& actor, Request request, std::function<void(Response)> then) {
  actor.home_system().template spawn<caf::hidden>([=](caf::event_based_actor* self) {
    self->request(actor, follow_patience, request)
        .then([=](Response& response) { then(std::move(response)); },
              [=](const caf::error&) { then({}); });
  });
}

}  // namespace

std::optional<TokenRecord> Farm::authenticate(const std::string& token) const {
  return context_.database.read([&](Sql& sql) { return find_token(sql, token); });
}

std::vector<TokenRecord> Farm::tokens() const { return context_.database.read(list_tokens); }

std::vector<AuditEntry> Farm::audit(std::optional<std::uint64_t> before, std::size_t limit) const {
  if (!before && context_.database.hurry()) {
    try_call<Result<Done>>(find<StoreActor>(context_, "store"), empty_commit(), read_patience);
  }
  return context_.database.read([&](Sql& sql) { return list_audit_entries(sql, before, limit); });
}

FarmStatus Farm::status() const {
  auto status = call<FarmStatus>(scheduler(context_), GetFarmStatus{});
  status.store_trouble = context_.database.trouble();
  return status;
}

std::vector<AgentView> Farm::agents() const {
  return call<AgentList>(scheduler(context_), GetAgents{}).agents;
}

std::vector<std::string> Farm::drained_agents() const {
  std::vector<std::string> names;
  for (const AgentRecord& agent : context_.database.read(list_agents)) {
    if (agent.draining) {
      names.push_back(agent.name);
    }
  }
  return names;
}

std::vector<JobRecord> Farm::jobs() const { return context_.database.read(list_jobs); }

JobRecord Farm::job(const std::string& name) const {
  return context_.database.read([&](Sql& sql) { return get_job(sql, name); });
}

BuildRecord Farm::build(const std::string& job, std::optional<std::uint64_t> number) const {
  std::vector found{context_.database.read([&](Sql& sql) { return get_build(sql, job, number); })};
  add_progress(context_, found);
  return std::move(found.front());
}

std::vector<BuildRecord> Farm::builds(const BuildQuery& query) const {
  auto found = context_.database.read([&](Sql& sql) { return list_builds(sql, query); });
  add_progress(context_, found);
  return found;
}

std::vector<ActorStatus> Farm::actors(const std::optional<std::string>& node) const {
  return call<Inspection>(find<InspectorActor>(context_, "inspector"), Inspect{true, node}).actors;
}

ActorStatus Farm::cache(const std::string& agent) const {
  require_online(agents(), agent);
  for (ActorStatus& actor : actors(agent)) {
    if (actor.kind == "class-cache" && actor.answered) {
      return std::move(actor);
    }
  }
  throw Error(Error::Kind::unavailable,
              fmt::format("the cache of agent \"{}\" doesn't answer; try again", agent));
}

void Farm::await_log(BuildId id, ByteOffset offset, bool wait,
                     std::function<void(Result<LogExtent>)> then) const {
  const auto build = context_.database.read([&](Sql& sql) { return find_build(sql, id); });
  if (!build) {
    then(Error(Error::Kind::not_found, "the build is no longer kept"));
  } else if (build->state == BuildState::finished) {
    then(stored_extent(context_, *build));
  } else if (!wait) {
    then(present_extent(context_, *build));
  } else if (const auto actor = find<BuildActor>(context_, "build", build->name.text())) {
    ask_for_follower<LogExtent>(actor, AwaitLog{offset}, then);
  } else if (const SchedulerActor queue = scheduler(context_)) {
    ask_for_follower<Done>(queue, AwaitStart{id}, [then](Done) { then(LogExtent{}); });
  } else {
    then(restarting());
  }
}

fs::path Farm::log_file(const BuildName& build) const { return context_.logs->file_of(build); }

void Farm::record(const AuditEntry& entry) const {
  const auto deferred = attempt([&] {
    context_.database.defer([entry](Sql& sql) { add_audit_entry(sql, entry); }, audit_delay);
  });
  const auto store = find<StoreActor>(context_, "store");
  if (!deferred) {
    report_error("the audit log lacks {} by {}: {}", entry.deed, entry.who,
                 deferred.error().what());
  } else if (store) {  // A store that is restarting begins with a commit anyway.
    const caf::scoped_actor self(store.home_system(), true);
    self->delayed_anon_send(store, audit_delay, empty_commit());
  }
}

NewToken Farm::create_token(TokenRecord record) const {
  if (record.name.empty()) {
    record.name = fmt::format("{}-{}", name_of(record.role), random_hex(4));
  }
  check_token(record);
  const std::string token = make_token(fingerprint_of(context_.authority.certificate()));
  commit(context_, [record, token](Sql& sql) { add_token(sql, record, token); });
  return {record, token};
}

void Farm::revoke_token(const std::string& name) const {
  commit(context_, [name](Sql& sql) {
    if (!delete_token(sql, name)) {
      throw Error(Error::Kind::not_found,
                  fmt::format("there is no token \"{}\"; `drover tokens` lists them", name));
    }
  });
}

Enrolment Farm::enrol(const std::string& name, const std::string& request,
                      const std::vector<std::string>& allowed_labels) const {
  check_name("agent", name);
  if (name == context_.node.name) {
    throw Error(Error::Kind::invalid, "an agent cannot be named \"master\"; choose another --name");
  }
  const std::string certificate = context_.authority.issue_to_agent(name, request);
  const Digest fingerprint = fingerprint_of(certificate);

  // A machine that was reinstalled may have its name back, once its former self is plainly gone.
  const auto holder = context_.database.read([&](Sql& sql) { return find_agent(sql, name); });
  const bool has_gone =
      holder && std::ranges::any_of(agents(), [&](const AgentView& agent) {
        return agent.name == name && agent.busy == 0 && agent.offline_for >= name_protection;
      });
  const auto admitted = std::make_shared<AgentRecord>();
  commit(context_, [=](Sql& sql) {
    const auto present = find_agent(sql, name);
    if (present && present->fingerprint != fingerprint &&
        !(has_gone && present->fingerprint == holder->fingerprint)) {
      throw Error(Error::Kind::conflict,
                  fmt::format("the name \"{0}\" is in use by another agent; choose another --name, "
                              "or free this one with `drover agents remove {0}`",
                              name));
    }
    put_agent(sql, name, fingerprint, allowed_labels);
    *admitted = find_agent(sql, name).value();
  });
  call<Done>(find<MasterActor>(context_, "master"), AgentAdmitted{*admitted});
  return {certificate, context_.authority.certificate(), context_.cluster.text()};
}

void Farm::put_job(const Job& job) const {
  check_jars(jars(), job);
  change(context_, PutJob{job});
}

void Farm::enable_job(const std::string& name, bool enabled) const {
  change(context_, EnableJob{name, enabled});
}

void Farm::remove_job(const std::string& name) const { change(context_, RemoveJob{name}); }

BuildRecord Farm::submit(const Submission& submission) const {
  if (submission.idempotency_key.size() > idempotency_key_limit) {
    throw Error(Error::Kind::invalid,
                fmt::format("an idempotency key may have {} bytes at most", idempotency_key_limit));
  }
  if (submission.definition) {
    if (submission.definition->name != submission.job) {
      throw Error(Error::Kind::invalid,
                  fmt::format("the definition is of job \"{}\", not of \"{}\"",
                              submission.definition->name, submission.job));
    }
    check_jars(jars(), *submission.definition);
  }
  LabelExpression::parse(submission.labels.value_or(""));
  return call<Result<BuildRecord>>(scheduler(context_), submission, change_patience).value();
}

void Farm::cancel(const BuildName& build, const std::string& by) const {
  change(context_, CancelBuild{build, by});
}

void Farm::flush_log(const BuildRecord& build) const {
  if (build.state == BuildState::queued) {
    throw Error(Error::Kind::conflict,
                fmt::format("{} is still queued, so it has no log to flush", build.name.text()));
  }
  if (const auto writer = find<LogWriterActor>(context_, "log-writer", build.name.text())) {
    caf::anon_send(writer, FlushLog{});
  } else if (this->build(build.name.job, build.name.number).state != BuildState::finished) {
    throw restarting();
  }
}

void Farm::pause_queue(bool paused) const { change(context_, PauseQueue{paused}); }

void Farm::drain_agent(const std::string& name, bool draining) const {
  change(context_, DrainAgent{name, draining});
}

void Farm::remove_agent(const std::string& name) const {
  commit(context_, [name](Sql& sql) { delete_agent(sql, name); });
  call<Done>(find<MasterActor>(context_, "master"), AgentRemoved{name});
}

void Farm::warm_cache(const std::string& agent, const std::string& name) const {
  require_online(agents(), agent);
  const Job warming = job(name).job;
  if (warming.class_paths().empty()) {
    throw Error(Error::Kind::conflict,
                fmt::format("job \"{}\" has no java step, and so no jars to send", name));
  }
  check_jars(jars(), warming);
  tell_prefetch(context_, agent, WarmCache{warming.class_paths()});
}

void Farm::evict_cache(const std::string& agent, const std::string& by) const {
  require_online(agents(), agent);
  tell_prefetch(context_, agent, EvictJars{by});
}

JarStore& Farm::jars() const { return *context_.jars; }

Secrets Farm::secrets() const { return {context_.database, context_.settings.home}; }

}  // namespace drover
