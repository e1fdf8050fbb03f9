// A master and its agents as real processes on loopback, driven as an operator would.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tests/support/machine.hpp"

namespace drover::test {

using Json = nlohmann::json;

/// Whatever doesn't go as a method's name says fails the test, with what the program printed.
class Farm : public Machine {
 public:
  /// Starts a master on free ports, with these further options.
  explicit Farm(Words master_options = {});

  /// Starts the master again in its home and on its ports, once the last one has ended.
  void start_master(const Environment& variables = {});
  Program& master() { return *master_; }
  fs::path home() const { return folder / "master"; }
  const std::string& url() const { return url_; }
  const std::string& cluster() const { return cluster_; }

  /// The agent's home is named for it, so that a second call restarts it.
  Program& start_agent(const std::string& name, const Words& options = {},
                       const Environment& variables = {});
  /// As start_agent, and waits until it is online.
  Program& add_agent(const std::string& name, const Words& options = {},
                     const Environment& variables = {});
  /// Empty if the master doesn't list the agent.
  std::string agent_state(const std::string& name);
  /// Holds the token with which agents enrol.
  fs::path join_file() const { return folder / "join.token"; }

  /// What makes a command the admin's.
  const Environment& admin() const { return admin_; }
  /// Runs a command as the admin, however it ends.
  Finished result_of(const Words& arguments) { return run(arguments, admin_); }
  /// Runs a command as the admin, and returns its output.
  std::string command(const Words& arguments, std::string_view input = {});
  /// As command, with --json.
  Json json(Words arguments);

  void add_job(const std::string& name, std::string_view text);
  Json show(const std::string& job, int number = 1);
  /// Waits for a build's state, and shows the build.
  Json reach(const std::string& state, const std::string& job, int number = 1);
  std::string log(const std::string& job, int number = 1);

  /// Starts build 1 of a job that prints "before", waits for release(), and prints "after". Returns
  /// once the master has the first word.
  void start_held_build(const std::string& job, const std::string& policy = "batched");
  void release() const { folder.write("released", ""); }

 private:
  Words master_options_;
  Program* master_ = nullptr;
  std::string url_;
  std::string http_ = "127.0.0.1:0";
  std::string cluster_ = "127.0.0.1:0";
  Environment admin_;
};

}  // namespace drover::test
