// A build's tests as Jenkins's JUnit plugin shows them: those of all its finished stages.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/jenkins/exported.hpp"

namespace drover::jenkins {

/// The counts, for a build's actions. Nothing if it has no tests.
std::optional<Object> test_action(const Farm& farm, const BuildRecord& build);

/// It reads a case at a time, and none unless `suites` is picked. It can be rendered once, and the
/// farm must outlive it. Throws Error if the build has no tests.
Object test_report(const Farm& farm, const BuildRecord& build);

}  // namespace drover::jenkins
