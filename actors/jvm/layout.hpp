// The files through which the cache, a keeper's guard and the launcher in a JVM work together,
// besides those of the blobs. The format is as stable as theirs. launcher/ has the other end.
#pragma once

#include "actors/blobs/layout.hpp"

namespace drover::layout {

// In a step's folder.
constexpr auto requests = "requests";  ///< A pipe of records; each tag is a jar's index.
constexpr auto wakes = "wakes";        ///< A pipe. A byte tells the JVM to look, and to ask, again.
constexpr auto failure = "failure";    ///< Says why the jars won't come, if they won't.
constexpr auto plan = "plan";          ///< Tells the launcher what to do.
constexpr auto launch = "launch";      ///< The answer that the cache gave for this step.
constexpr auto trace = "trace";        ///< Records of the entries that the JVM has begun to read.
constexpr auto classes = "classes";    ///< The JVM's own list of what it has loaded.
constexpr auto view = "view";

}  // namespace drover::layout
