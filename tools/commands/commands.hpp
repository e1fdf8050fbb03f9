// The function behind each row of the command table. Each returns its exit status, or throws.
#pragma once

#include "tools/cli/command.hpp"

namespace drover::cli {

// builds/artifacts_command.cpp
int get_artifacts(const Arguments& arguments);

// builds/build_commands.cpp
int show_build(const Arguments& arguments);
int cancel_build(const Arguments& arguments);
int pin_build(const Arguments& arguments);
int unpin_build(const Arguments& arguments);
int list_builds(const Arguments& arguments);
int list_queue(const Arguments& arguments);

// builds/diagnosis_commands.cpp
int explain_build(const Arguments& arguments);
int search_logs(const Arguments& arguments);

// builds/log_commands.cpp
int print_log(const Arguments& arguments);
int flush_log(const Arguments& arguments);

// builds/stage_commands.cpp
int approve_stage(const Arguments& arguments);
int reject_stage(const Arguments& arguments);
int retry_build(const Arguments& arguments);

// builds/tests_command.cpp
int list_tests(const Arguments& arguments);

// completion/command.cpp
int complete_in_shell(const Arguments& arguments);

// farm/access_commands.cpp
int list_tokens(const Arguments& arguments);
int create_token(const Arguments& arguments);
int revoke_token(const Arguments& arguments);
int recover_token(const Arguments& arguments);
int list_audit(const Arguments& arguments);

// farm/actor_commands.cpp
int list_actors(const Arguments& arguments);
int inspect_actor(const Arguments& arguments);

// farm/backup_commands.cpp
int take_backup(const Arguments& arguments);
int restore_backup(const Arguments& arguments);

// farm/doctor_command.cpp
int consult_doctor(const Arguments& arguments);

// farm/login_commands.cpp
int log_in(const Arguments& arguments);
int log_out(const Arguments& arguments);

// farm/member_commands.cpp
int list_agents(const Arguments& arguments);
int drain_agent(const Arguments& arguments);
int resume_agent(const Arguments& arguments);
int reserve_agent(const Arguments& arguments);
int remove_agent(const Arguments& arguments);
int wipe_workspaces(const Arguments& arguments);

// farm/outbox_commands.cpp
int list_outbox(const Arguments& arguments);
int drop_from_outbox(const Arguments& arguments);

// farm/pool_commands.cpp
int list_pools(const Arguments& arguments);
int add_pool(const Arguments& arguments);
int remove_pool(const Arguments& arguments);

// farm/spawn_command.cpp
int spawn_agents(const Arguments& arguments);
int enrol_over_streams(const Arguments& arguments);

// farm/standby_commands.cpp
int list_masters(const Arguments& arguments);
int hand_over(const Arguments& arguments);

// farm/status_commands.cpp
int show_status(const Arguments& arguments);
int pause_queue(const Arguments& arguments);
int resume_queue(const Arguments& arguments);

// jobs/init_command.cpp
int start_job_file(const Arguments& arguments);

// jobs/job_commands.cpp
int list_jobs(const Arguments& arguments);
int add_jobs(const Arguments& arguments);
int show_job(const Arguments& arguments);
int disable_job(const Arguments& arguments);
int enable_job(const Arguments& arguments);
int remove_job(const Arguments& arguments);

// jobs/job_file_commands.cpp
int check_jobs(const Arguments& arguments);
int print_job_schema(const Arguments& arguments);

// jobs/plan_command.cpp
int plan_job(const Arguments& arguments);

// jobs/version_commands.cpp
int export_jobs(const Arguments& arguments);
int list_versions(const Arguments& arguments);
int revert_job(const Arguments& arguments);

// processes/agent_command.cpp
int run_agent(const Arguments& arguments);

// processes/master_command.cpp
int run_master(const Arguments& arguments);

// run/run_command.cpp
int run_build(const Arguments& arguments);

// supplies/cache_command.cpp
int manage_cache(const Arguments& arguments);

// supplies/secret_commands.cpp
int list_secrets(const Arguments& arguments);
int set_secret(const Arguments& arguments);
int remove_secret(const Arguments& arguments);

// supplies/supply_commands.cpp
int list_tools(const Arguments& arguments);
int add_tool(const Arguments& arguments);
int remove_tool(const Arguments& arguments);
int list_mirrors(const Arguments& arguments);
int add_mirror(const Arguments& arguments);
int remove_mirror(const Arguments& arguments);

// tools/import/command.cpp
int import_jobs(const Arguments& arguments);

}  // namespace drover::cli
