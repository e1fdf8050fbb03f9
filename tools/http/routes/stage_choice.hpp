// Which of a build's attempts a request means, by its `stage` and `attempt`.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

/// For a log. Null if the request names neither. Throws Error if there is no such log.
const AttemptRecord* logged_attempt_in(const Farm& farm, const Request& request,
                                       const BuildRecord& build);

/// For artifacts and tests: the last attempt of each stage that it names, or of all, if that has
/// finished.
std::vector<const AttemptRecord*> finished_attempts_in(const Farm& farm, const Request& request,
                                                       const BuildRecord& build);

}  // namespace drover::http
