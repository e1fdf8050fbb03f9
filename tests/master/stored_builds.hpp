// Changes stored builds as their actors would.
#pragma once

#include "actors/master/graph/course.hpp"
#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "config/jobs/job_file.hpp"

namespace drover::test {

inline Saved steer(Sql& sql, BuildId id, const std::function<void(Course&)>& event,
                   LogPolicy policy = LogPolicy::batched) {
  const BuildRecord build = find_build(sql, id).value();
  Course course(std::make_shared<Graph>(parse_definition(get_definition(sql, build.definition))),
                build, policy);
  event(course);
  course.advance();
  return save_build(sql, course.take_change().value_or(build), policy);
}

/// Its last attempt.
inline Saved start_stored(Sql& sql, BuildId id) {
  return steer(sql, id, [](Course& course) {
    course.start({.id = course.build().attempts.back().id, .agent = "a", .ledger = "L"});
  });
}

inline Saved end_stored(Sql& sql, BuildId id, const Ending& ending,
                        LogPolicy policy = LogPolicy::batched) {
  return steer(
      sql, id, [&](Course& course) { course.end(course.build().attempts.back().id, ending); },
      policy);
}

}  // namespace drover::test
