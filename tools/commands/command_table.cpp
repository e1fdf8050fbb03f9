#include "tools/commands/commands.hpp"
#include "tools/console/console.hpp"
#include "tools/top/top.hpp"

namespace drover::cli {
namespace {

using Count = Parameter::Count;
using Kind = Command::Kind;

Parameter operand(std::string name, std::string help, Count count = Count::one) {
  return {std::move(name), std::move(help), "", count};
}

Parameter writing(Parameter parameter) {
  parameter.writes = true;
  return parameter;
}

std::vector<Command> make_table() {
  const Parameter json{"--json", "Print JSON"};
  const Parameter team{
      "--team", "The team whose secret it is (default: the token's only one, or none)", "NAME"};
  const Parameter job = operand("JOB", "The job's name");
  const Parameter latest =
      operand("N", "The build's number, or `latest` (the default)", Count::optional);
  const Parameter number = operand("N", "The build's number");
  const Parameter stage = operand(
      "STAGE",
      "The stage's name, which for a matrix means all that ask; none for the commit of a fork",
      Count::optional);
  const Parameter parameter{"-p,--parameter", "Set one of the job's parameters", "NAME=VALUE",
                            Count::any};
  const Parameter agent = operand("NAME", "The agent's name");
  const Parameter log_level{
      "--log-level", "Of its own output: debug, info, warning or error (default: info)", "LEVEL"};
  const Parameter log_format{"--log-format", "Of its own output: text or json (default: text)",
                             "FORMAT"};
  const Parameter config{"--config",
                         "Settings in JSON or YAML, which variables and flags beat (default: "
                         "~/.config/drover/master.yaml or agent.yaml, or .json)",
                         "FILE"};
  const Parameter print_config{"--print-config",
                               "Print the settings in effect as such a file, and leave"};
  const Parameter database{
      "--database", "Keep the state there, for standbys to share: postgresql://USER@HOST/DATABASE",
      "URL"};
  const Parameter storage{"--storage",
                          "Keep logs, artifacts, jars and tools there: s3://BUCKET/PREFIX", "URL"};
  const Parameter key_file{"--key-file",
                           "Opens the farm's keys in that database; made if it is missing", "FILE"};
  // clang-format off
  return {
    {"master", "Run a master, until SIGTERM or Ctrl-C",
     "drover master --local-agents 2", run_master,
     {{"--home", "Its folder (default: $DROVER_HOME, or ~/.local/state/drover/master)", "DIR"},
      {"--http", "Where the API listens; TLS unless on loopback (default: 127.0.0.1:7380)", "HOST:PORT"},
      {"--http-certificate", "Your own certificate for the API, followed by its issuers'", "FILE"},
      {"--http-key", "That certificate's key", "FILE"},
      {"--http-plain", "No TLS even beyond loopback, for use behind a proxy"},
      {"--url", "Where users reach the master (default: made from --http)", "URL"},
      {"--cluster", "Where agents connect (default: 127.0.0.1:7381)", "HOST:PORT"},
      {"--local-agents", "How many agents to run inside the master (default: 0)", "N"},
      {"--log-policy", "durable, batched or staged, for jobs that name none (default: batched)", "POLICY"},
      {"--staging", "Where staged logs wait (default: /dev/shm)", "DIR"},
      {"--staging-quota", "How much may wait there (default: 1GiB)", "SIZE"},
      {"--history-limit", "How much finished builds' logs and artifacts may take (default: 100GiB)", "SIZE"},
      {"--mirror-limit", "How much each mirror's files may take (default: 20GiB)", "SIZE"},
      {"--grace", "How long an agent may be away and keep its builds (default: 15m)", "TIME"},
      {"--keep-names", "No agent may enrol under the name of one that is offline"},
      {"--prefetch", "How much is pushed to agents early: off, hints or full (default: full)", "MODE"},
      {"--smtp", "The server for notifications by mail: smtp://HOST[:PORT] or smtps://...", "URL"},
      {"--smtp-credentials", "A secret that holds USER:PASSWORD for it, which needs TLS", "SECRET"},
      {"--mail-from", "The sender's address (default: drover at this machine's name)", "ADDRESS"},
      {"--oidc-issuer", "The OpenID Connect provider with which people sign in", "URL"},
      {"--oidc-client", "The master's client id there", "ID"},
      {"--oidc-secret-file", "A file that holds its client secret", "FILE"},
      {"--oidc-groups", "What each group may do: GROUP=ROLE or GROUP=ROLE:TEAM", "A,B", Count::any},
      {"--oidc-groups-claim", "The claim that lists a person's groups (default: groups)", "NAME"},
      {"--oidc-name-claim", "The claim that names a person (default: email)", "NAME"},
      {"--oidc-scopes", "What to ask the provider for (default: openid email profile)", "WORDS"},
      {"--oidc-session", "How long a person stays signed in (default: 12h)", "TIME"},
      database, storage, key_file,
      {"--storage-cache", "How much of the bucket's logs and artifacts the home keeps too (default: 10GiB)", "SIZE"},
      {"--advertise", "Where agents find this master after a takeover (default: made from --cluster)", "HOST:PORT"},
      log_level, log_format, config, print_config},
     Kind::process},
    {"agent", "Run an agent, until SIGTERM or Ctrl-C",
     "drover agent --master https://ci.example.org:7380 --token-file join.token --labels linux", run_agent,
     {{"--master", "The master to enrol with; needed only the first time", "URL"},
      {"--token-file", "A token with the role agent; needed only the first time", "FILE"},
      {"--home", "Its folder (default: ~/.local/state/drover/agent)", "DIR"},
      {"--name", "Its name (default: the one it enrolled under, or the machine's)", "NAME"},
      {"--labels", "What jobs can ask for", "A,B", Count::any},
      {"--executors", "How many builds it runs at once (default: 1)", "N"},
      {"--connect", "The way to the cluster port, through a tunnel or NAT", "HOST:PORT"},
      {"--connect-file", "As --connect, from a file that is read before each attempt", "FILE"},
      {"--cache-limit", "How much its jars, tools and dependencies may take (default: 5GiB)", "SIZE"},
      {"--spool-limit", "How much of a build's log may wait for the master (default: 256MiB)", "SIZE"},
      {"--min-free-disk", "It takes no builds with less free than this (default: 64MiB)", "SIZE"},
      {"--workspace-age", "How long an unused workspace is kept (default: 14d)", "TIME"},
      {"--once", "Run one build, then leave the farm"},
      {"--sandbox", "Which builds get a sandbox: those that have asked, or always (default: asked)", "WHEN"},
      {"--sandbox-paths", "Folders that sandboxes show besides the system's, read-only", "A,B", Count::any},
      log_level, log_format, config, print_config},
     Kind::process},
    {"spawn", "Make agents of machines over SSH. The master runs ssh, with its own user's keys, "
              "~/.ssh/config and known_hosts",
     "drover spawn ci@build1 ci@build2:2222 --labels linux --executors 4", spawn_agents,
     {operand("HOST", "[USER@]HOST[:PORT]", Count::any),
      {"--name", "The agent's name, for one host (default: the host's)", "NAME"},
      {"--labels", "What jobs can ask for", "A,B", Count::any},
      {"--executors", "How many builds each runs at once (default: 1)", "N"},
      {"--remote-home", "Its folder on the host (default: ~/.local/state/drover/spawned/NAME)", "DIR"},
      {"--direct", "Connect straight to the cluster port, not through SSH"},
      {"-i,--identity", "A private key: a file on the master", "KEY"},
      {"-J,--jump", "Go through this host", "JUMP_HOST"},
      {"-o,--ssh-option", "An option for ssh, as in ssh_config", "SSH_OPTION", Count::any},
      {"--accept-host-key", "Trust an unknown host that has this key", "SHA256:...", Count::any},
      {"--print-key", "Print a public key of the master, for a host's authorized_keys"}}},
    {"enrol", "Give a home a new identity over standard input and output; spawn runs this",
     "drover enrol --home agent --name a1", enrol_over_streams,
     {{"--home", "The agent's folder", "DIR", Count::one},
      {"--name", "The agent's name", "NAME", Count::one}},
     Kind::process},

    {"run", "Run a job file, a job, or -- COMMAND..., and follow its log",
     "drover run service.json -p TARGET=test\n  drover run --labels linux -- uname -a", run_build,
     {operand("WHAT", "A job file, or the name of a job that the master has", Count::optional),
      parameter,
      {"--ref", "For a job with a source: a branch, a tag, PR-N or a commit (default: the default branch)", "REF"},
      {"--approve", "Approve this stage as soon as it asks", "STAGE", Count::any},
      {"--labels", "Choose agents by this, in place of the job's labels", "EXPR"},
      {"-d,--detach", "Print JOB N once the build is safely queued, and leave"}},
     Kind::build},
    {"show", "Show one build", "drover show service 12", show_build, {job, latest, json}},
    {"why", "Say why a build failed: the stage, the step, the tests, its last lines and the commits",
     "drover why service", explain_build,
     {job, latest, {"--lines", "How many of a step's last lines (default: 20)", "LINES"}, json}},
    {"grep", "Search the logs of the latest builds", "drover grep -i 'out of memory' service", search_logs,
     {operand("PATTERN", "A regular expression, as for grep -E"),
      operand("JOB", "Only this job's", Count::optional),
      {"-i,--ignore-case", "Take capitals and small letters as the same"},
      {"-F,--fixed", "Take PATTERN as plain text"},
      {"--builds", "How many builds (default: 20)", "N"},
      {"--limit", "At most this many lines (default: 200)", "N"}, json}},
    {"logs", "Print a build's log", "drover logs service --follow", print_log,
     {job, latest,
      {"--stage", "Only this stage's", "STAGE"},
      {"--attempt", "Only this attempt's (default: the stage's last)", "K"},
      {"--step", "Only this step's, by its number or its name", "STEP"},
      {"-f,--follow", "Go on until the build, or that attempt, has finished"},
      {"--from", "Begin at this offset", "BYTE"},
      {"--tail", "Begin with the last lines", "LINES"},
      {"--timestamps", "Begin each line with the time since its attempt started"}}},
    {"artifacts", "List a build's artifacts, or save them", "drover artifacts service 12 --into out",
     get_artifacts, {job, latest, {"--stage", "Only this stage's", "STAGE"},
                     {"--path", "Only this one; without --into, print its content", "PATH"},
                     writing({"--into", "Save them all in this folder", "DIR"}), json}},
    {"tests", "List a build's tests", "drover tests service --failed", list_tests,
     {job, latest,
      {"--stage", "Only this stage's", "STAGE"},
      {"--failed", "Only those that failed"},
      {"--flaky", "Only those that have both failed and passed, in one build or on one commit"},
      {"--slowest", "Only so many of the slowest", "K"}, json}},
    {"approve", "Let a stage, or the commit of a fork, run that waits for an approval", "drover approve service 12 deploy",
     approve_stage, {job, number, stage}},
    {"reject", "Cancel a stage, or the build of a fork, that waits for an approval", "drover reject service 12 deploy",
     reject_stage, {job, number, stage}},
    {"retry", "Run what didn't pass again, as a new build with the same definition, commit and files",
     "drover retry service 12", retry_build,
     {job, number,
      {"--stage", "Run this stage, and all that needs it", "STAGE"},
      {"--all", "Run every stage"}}},
    {"cancel", "Cancel a build, or all of a job's", "drover cancel service 12", cancel_build,
     {job, operand("N", "The build's number", Count::optional), {"--all", "All that are queued or running"}}},
    {"pin", "Keep a build, whatever retention says", "drover pin service 12", pin_build, {job, number}},
    {"unpin", "Let retention have a build again", "drover unpin service 12", unpin_build, {job, number}},
    {"flush", "Sync a running build's log to disk now, whatever its policy", "drover flush service 12",
     flush_log, {job, number}},
    {"builds", "List builds, newest first", "drover builds service --limit 5", list_builds,
     {operand("JOB", "Only this job's", Count::optional), json,
      {"--ref", "Only those of this branch, tag or PR-N of the job", "REF"},
      {"--result", "Only those with this result, such as failure", "RESULT"},
      {"--pinned", "All of the job's that are pinned"},
      {"--agent", "Only those that this agent has run lately", "NAME"},
      {"--state", "Only those that are queued, running or finished", "STATE"},
      {"--limit", "At most this many (default: 50 in a table, all in JSON)", "N"}}},

    {"queue", "List the builds that wait, and why", "drover queue", list_queue, {json}},
    {"queue pause", "Start no more builds", "drover queue pause", pause_queue},
    {"queue resume", "Start builds again", "drover queue resume", resume_queue},

    {"jobs", "List or manage jobs", "drover jobs", list_jobs, {json}},
    {"jobs add", "Add or update jobs, and upload their jars", "drover jobs add ci/*.json", add_jobs,
     {operand("FILE", "Job files", Count::at_least_one)}},
    {"jobs init", "Write a first job file for a repository, as NAME.yaml in this folder",
     "drover jobs init https://git.example.org/shop/service.git", start_job_file,
     {operand("URL", "The repository, as git takes it")}, Kind::process},
    {"jobs check", "Check job files, without a master", "drover jobs check ci/*.yaml", check_jobs,
     {operand("FILE", "Job files", Count::at_least_one)}, Kind::process},
    {"import", "Print a job file for a Jenkinsfile or a config.xml, or write one for each job of a Jenkins",
     "drover import Jenkinsfile > service.yaml\n  drover import /var/lib/jenkins --into jobs", import_jobs,
     {operand("FILE", "A declarative Jenkinsfile, a job's config.xml, or Jenkins's home"),
      {"--into", "For a home: an empty folder for the job files", "DIR"},
      {"--source", "For a Jenkinsfile: the repository that it is in", "URL"}}, Kind::process},
    {"jobs plan", "Print which stages a job file would run, without a master",
     "drover jobs plan service.yaml -p TARGET=main", plan_job,
     {operand("FILE", "A job file"), parameter,
      {"--ref", "As for this branch, PR-N, tag that the job names, or refs/tags/NAME", "REF"}, json}, Kind::process},
    {"jobs schema", "Print the JSON Schema of job files, for an editor",
     "drover jobs schema > job.schema.json", print_job_schema, {}, Kind::process},
    {"jobs show", "Show a job, its keys and its steps", "drover jobs show service --json", show_job, {job, json}},
    {"jobs export", "Print a job as a file that `jobs add` takes back", "drover jobs export service > service.json", export_jobs,
     {operand("JOB", "The job's name; with --into, none means all", Count::optional),
      {"--at", "As it was at this version of its history", "VERSION"},
      {"--into", "Write NAME.json in this folder instead", "DIR"}}},
    {"jobs history", "List who changed what in a job", "drover jobs history service", list_versions, {job, json}},
    {"jobs revert", "Make an earlier version of a job its newest", "drover jobs revert service 3", revert_job,
     {job, operand("VERSION", "As `jobs history` shows it")}},
    {"jobs disable", "Refuse new builds of a job", "drover jobs disable service", disable_job, {job}},
    {"jobs enable", "Accept builds of a job again", "drover jobs enable service", enable_job, {job}},
    {"jobs remove", "Remove a job, with its builds, logs and artifacts", "drover jobs remove service", remove_job, {job}},

    {"agents", "List or manage agents", "drover agents", list_agents, {json}},
    {"agents drain", "Let an agent finish its builds, and give it no more", "drover agents drain a1",
     drain_agent, {agent, {"--wait", "Return only once its builds have ended"}}},
    {"agents resume", "Give a drained agent builds again", "drover agents resume a1", resume_agent, {agent}},
    {"agents reserve", "Give an agent only the builds of some teams", "drover agents reserve a1 --teams web", reserve_agent,
     {agent, {"--teams", "The teams; without any, it takes all builds again", "A,B", Count::any}}},
    {"agents remove", "Take an agent out of the farm", "drover agents remove a1", remove_agent,
     {agent, {"-y,--yes", "On a terminal, don't ask before its running builds are lost"}}},
    {"agents wipe", "Remove a job's workspaces from an agent", "drover agents wipe a1 service", wipe_workspaces, {agent, job}},
    {"cache", "Show an agent's cache, warm it with a job's jars, tools and dependencies, or empty it",
     "drover cache a1\n  drover cache a1 warm service\n  drover cache a1 evict", manage_cache,
     {operand("AGENT", "The agent's name"),
      writing(operand("ACTION", "warm, or evict: drop all that no build uses", Count::optional)),
      operand("JOB", "The job to warm it with", Count::optional), json}},

    {"tools", "List or manage the tools that jobs can name", "drover tools", list_tools, {json}},
    {"tools add", "Upload a folder as a tool, or as a new version of one",
     "drover tools add maven /usr/share/maven", add_tool,
     {operand("NAME", "What jobs will call it"), writing(operand("DIR", "Its folder, which usually holds bin")), json}},
    {"tools remove", "Remove a tool; builds that have it keep it", "drover tools remove maven", remove_tool,
     {operand("NAME", "The tool's name")}},
    {"mirrors", "List or manage the Maven repositories that jobs can name", "drover mirrors", list_mirrors, {json}},
    {"mirrors add", "Add a mirror of a Maven repository, or change one",
     "drover mirrors add company https://maven.example.org/public --credentials MAVEN_LOGIN", add_mirror,
     {operand("NAME", "What jobs will call it"), operand("URL", "The repository, as the master reaches it"),
      {"--credentials", "A secret that holds USER:PASSWORD or a token", "SECRET"},
      {"--teams", "The only teams that may use it; '' for all (default: as before, or all)", "A,B", Count::any}}},
    {"mirrors remove", "Remove a mirror, with its files", "drover mirrors remove company", remove_mirror,
     {operand("NAME", "The mirror's name")}},

    {"pools", "List or manage pools, whose agents the master starts and stops", "drover pools", list_pools, {json}},
    {"pools add", "Add a pool, or change one",
     "drover pools add cloud --labels linux --max 20 --start ./start.sh --stop ./stop.sh", add_pool,
     {operand("NAME", "The pool's name, with which those of its agents begin"),
      {"--labels", "What its agents offer", "A,B", Count::any},
      {"--max", "The most machines that it has at once", "N", Count::one},
      {"--min", "How many it keeps ready (default: 0)", "N"},
      {"--executors", "How many builds each runs at once (default: 1)", "N"},
      {"--idle", "How long an agent may be idle before it is stopped (default: 5m)", "TIME"},
      {"--start-timeout", "How long an agent may take to join, and a command to end (default: 10m)", "TIME"},
      {"--once", "Each agent runs one build"},
      {"--teams", "The teams that its agents are reserved for; '' for none (default: as before)", "A,B", Count::any},
      {"--start", "What the master runs with sh to start a machine", "COMMAND", Count::one},
      {"--stop", "The same to stop one; it must succeed for one that is gone", "COMMAND", Count::one}}},
    {"pools remove", "Remove a pool; its agents finish their builds, and are stopped", "drover pools remove cloud", remove_pool,
     {operand("NAME", "The pool's name")}},
    {"outbox", "List the statuses and notifications that wait, and why", "drover outbox", list_outbox, {json}},
    {"outbox drop", "Give up all that waits for one destination", "drover outbox drop 3fa85f64", drop_from_outbox,
     {operand("ID", "The destination's id, as `outbox` shows it")}},

    {"tokens", "List or manage tokens", "drover tokens", list_tokens, {json}},
    {"tokens create", "Make a token and print it; it can't be shown again",
     "drover tokens create --role agent > join.token", create_token,
     {{"--role", "admin, user, viewer or agent", "ROLE", Count::one},
      {"--name", "What to call it (default: a made-up name)", "NAME"},
      {"--expires", "How long it is good for (default: until it is revoked)", "TIME"},
      {"--teams", "The only teams that it sees; an agent token reserves its agents for them", "A,B", Count::any},
      {"--jobs", "The only jobs that a user token may run and cancel", "A,B", Count::any},
      {"--names", "The only names that an agent token may enrol; * stands for any text", "A,B", Count::any},
      {"--labels", "The only labels that its agents may offer; needs --names", "A,B", Count::any}}},
    {"tokens revoke", "Make a token useless at once", "drover tokens revoke alice", revoke_token,
     {operand("NAME", "The token's name")}},
    {"tokens recover", "Replace a lost admin.token, on the master's own machine",
     "drover tokens recover --home /var/lib/drover-master/state", recover_token,
     {{"--home", "The master's folder (default: $DROVER_HOME, or the default home)", "DIR"}},
     Kind::process},
    {"audit", "List who ran, cancelled or changed what, newest first", "drover audit --limit 10", list_audit,
     {json, {"--limit", "At most this many (default: 50 in a table, all in JSON)", "N"}}},

    {"backup", "Copy a master's home into one file, on its own machine, while builds run",
     "drover backup farm.backup --home /var/lib/drover-master/state", take_backup,
     {operand("FILE", "The file to write"),
      {"--home", "The master's folder (default: $DROVER_HOME, or the default home)", "DIR"}},
     Kind::process},
    {"restore", "Make a master's home from a backup, with its queue paused",
     "drover restore farm.backup --home /var/lib/drover-master/state", restore_backup,
     {operand("FILE", "A file that `backup` wrote"),
      {"--has-run-since", "Skip build numbers, though the master was stopped for the backup"},
      {"--home", "An empty or new folder (default: $DROVER_HOME, or the default home)", "DIR"},
      database, storage, key_file},
     Kind::process},

    {"masters", "List the masters of a farm in a database", "drover masters", list_masters, {json}},
    {"handover", "Let a standby run the farm, and wait until it does", "drover handover", hand_over},

    {"doctor", "Say what is slow or wrong, and what to do", "drover doctor", consult_doctor, {json}},

    {"secrets", "List or manage secrets; their values are never shown", "drover secrets", list_secrets, {json}},
    {"secrets set", "Set a secret from standard input", "drover secrets set DEPLOY_KEY < key.pem", set_secret,
     {operand("NAME", "The variable in which steps will find it"), team}},
    {"secrets remove", "Remove a secret", "drover secrets remove DEPLOY_KEY", remove_secret,
     {operand("NAME", "The secret's name"), team}},

    {"status", "Show the farm at a glance", "drover status", show_status, {json}},
    {"actors", "Show the live actor tree of every node",
     "drover actors --node master\n  drover actors --kind log-writer --sort load", list_actors,
     {{"--node", "Only this node's: master, or an agent's name", "NODE"},
      {"--kind", "Only those of this kind, such as log-writer", "KIND"},
      {"--sort", "A list, highest first: by load, messages, slowest or restarts", "ORDER"}, json}},
    {"inspect", "Show one actor's state", "drover inspect master/scheduler", inspect_actor,
     {operand("ACTOR", "An id, as `actors` shows it"), json}},
    {"top", "Watch the farm live, on the whole screen", "drover top", top::run_top, {}, Kind::console},
    {"console", "Take commands from a prompt or a pipe", "echo agents | drover console",
     console::run_console, {}, Kind::console},

    {"login", "Sign in, or give a token at a prompt or on standard input, and use that master from now on",
     "drover login https://ci.example.org:7380", log_in,
     {operand("URL", "The master's URL"), {"--token-file", "A file that holds the token", "FILE"},
      {"--browser", "Sign in with the master's provider, even without a terminal"}},
     Kind::process},
    {"logout", "Forget the master and the token of `login`, and end its session", "drover logout", log_out, {}, Kind::process},
    {"completion", "Print the script that makes Tab work in a shell", "source <(drover completion bash)",
     complete_in_shell,
     {operand("SHELL", "bash or zsh"), {"--line", "Complete this line, as the script does", "TEXT"}},
     Kind::process},
  };
  // clang-format on
}

}  // namespace

const std::vector<Command>& command_table() {
  static const std::vector<Command> table = make_table();
  return table;
}

const std::vector<Parameter>& connection_options() {
  static const std::vector<Parameter> options{
      {"--url", "The master's URL (default: $DROVER_URL)", "URL"},
      {"--token-file", "A file that holds your token (default: the token in $DROVER_TOKEN)",
       "FILE"},
      {"--home", "The home of a master on this machine (default: $DROVER_HOME)", "DIR"}};
  return options;
}

}  // namespace drover::cli
