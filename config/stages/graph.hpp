// A job's stages with each matrix expanded and each name resolved. It never changes.
//
// A job that has only steps is a graph of one stage, whose name is empty.
#pragma once

#include <bitset>
#include <map>

#include "config/limits.hpp"
#include "config/stages/condition.hpp"
#include "messages/result.hpp"

namespace drover {

/// A fault in how stages fit together, and where the job has it.
class GraphFault : public Error {
 public:
  GraphFault(std::size_t stage_index, std::string stage_key, const std::string& message,
             std::optional<std::size_t> list_item = {})
      : Error(Kind::invalid, message),
        stage(stage_index),
        key(std::move(stage_key)),
        item(list_item) {}

  std::size_t stage;
  std::string key;
  std::optional<std::size_t> item;
};

class Graph {
 public:
  /// A position in nodes().
  using Index = std::size_t;
  using Indices = std::vector<Index>;

  /// A stage, or one combination of its matrix.
  struct Node {
    std::string name;
    std::size_t group = 0;  ///< Its stage's position in the job.
    const Stage* stage = nullptr;
    Variables matrix;
    /// Those of one matrix share this list if theirs are the same.
    std::shared_ptr<const Indices> needs;
    std::bitset<limits::stages> ancestors;  ///< All that it needs, directly or not.
    std::optional<Indices> inputs;          ///< Unset for its ancestors.
    Condition when;
    bool shares_workspace = false;
    bool is_handed_on = false;  ///< It has artifacts, and another stage may take them.

    /// The job's `clean` empties a shared workspace only once, and a stage's own each time.
    bool keeps_shared_files() const {
      return shares_workspace && !(stage->clean && stage->own_keys.contains("clean"));
    }
  };

  /// Throws GraphFault.
  explicit Graph(Job job);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const Job& job() const { return job_; }
  /// In the order of the file.
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](Index index) const { return nodes_[index]; }
  /// Each comes after all that it needs.
  const Indices& order() const { return order_; }

  /// One node, or all of a matrix. Throws an Error that suggests another name.
  const Indices& find(const std::string& name) const;

  /// Whether one stage's artifacts are put in another's workspace, unless they are there already.
  bool takes_input(Index taker, Index giver) const;

  /// What an agent runs for a node: a job with only steps. Throws Error if its `env` grows too
  /// long.
  Job work_of(Index index, const Variables& variables) const;

 private:
  void add_nodes(std::size_t group, const Stage& stage);
  Indices resolve(const Node& node, const char* key, const std::vector<std::string>& names) const;
  void link(Node& node);
  void visit(Index index, Indices& path, std::bitset<limits::stages>& visited);
  void link_inputs();

  Job job_;
  Stage only_stage_;
  std::vector<Node> nodes_;
  std::map<std::string, Indices> by_name_;
  Indices order_;
  std::size_t combinations_ = 0;  ///< Before `exclude` has thinned them out.
};

/// A stage's `labels`, with the values of its matrix and the parameters. Throws Error if one of
/// those would be read as syntax.
std::string expand_labels(const std::string& labels, const Variables& variables);

}  // namespace drover
