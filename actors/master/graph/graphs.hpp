// The graphs of the definitions that were last in use, so that many builds share one. Thread-safe.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "config/stages/graph.hpp"

namespace drover {

class Graphs {
 public:
  /// Calls `read_text` and parses that, unless it has the graph.
  std::shared_ptr<const Graph> get(const Digest& definition,
                                   const std::function<std::string()>& read_text);

 private:
  struct Entry {
    Digest definition;
    std::shared_ptr<const Graph> graph;
    std::size_t bytes = 0;  ///< An estimate.
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The last used comes first.
  std::size_t bytes_ = 0;
};

}  // namespace drover
