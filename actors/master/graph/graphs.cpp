#include "actors/master/graph/graphs.hpp"

#include <algorithm>

#include "config/jobs/job_file.hpp"

namespace drover {

namespace {

constexpr std::size_t byte_limit = 16 * mebibyte;
constexpr std::size_t entry_limit = 512;

}  // namespace

std::shared_ptr<const Graph> Graphs::get(const Digest& definition,
                                         const std::function<std::string()>& read_text) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = std::ranges::find(entries_, definition, &Entry::definition);
        found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->graph;
    }
  }
  const std::string text = read_text();
  auto graph = std::make_shared<const Graph>(parse_definition(text));
  const std::lock_guard lock(mutex_);
  entries_.push_front({definition, graph, 2 * text.size() + kibibyte * graph->nodes().size()});
  for (bytes_ += entries_.front().bytes;
       entries_.size() > 1 && (bytes_ > byte_limit || entries_.size() > entry_limit);
       entries_.pop_back()) {
    bytes_ -= entries_.back().bytes;
  }
  return graph;
}

}  // namespace drover
