// What an operator can do with tools and mirrors. The calls block, and throw Error.
#pragma once

#include "actors/master/sight.hpp"
#include "messages/blob.hpp"
#include "messages/status.hpp"
#include "messages/tool.hpp"

namespace drover {

struct MasterContext;

class Supplies {
 public:
  Supplies(const MasterContext& context, const Sight& sight) : context_(context), sight_(sight) {}

  std::vector<ToolRecord> tools() const;
  /// The master must have the listing and every file in it.
  ToolRecord put_tool(const std::string& name, const Digest& listing) const;
  void remove_tool(const std::string& name) const;
  /// Those with a file that the master has lost. It reads none of them.
  std::vector<std::string> incomplete_tools() const;
  bool has_all_of(const ToolVersion& tool) const;
  /// Throws unless the master has them all.
  void check_jars(const Job& job) const;

  std::vector<MirrorRecord> mirrors() const;
  /// Empty if its actor doesn't answer.
  ActorStatus mirror_status(const std::string& name) const;
  void put_mirror(MirrorRecord mirror, bool keeps_teams) const;
  void remove_mirror(const std::string& name) const;

  /// The job's jars and tools, and what its mirrors still have of its recorded set.
  std::vector<BlobRef> blobs_for(const Job& job) const;

 private:
  const MasterContext& context_;
  const Sight& sight_;
};

}  // namespace drover
