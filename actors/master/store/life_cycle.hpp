// How builds enter the store and leave the queue, and what follows from their ends. In between, a
// build's actor decides every change; see actors/master/graph/course.hpp.
//
// Each function is one atomic change, looks at the stored state first, and may be repeated.
#pragma once

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

Acceptance accept_build(Sql& sql, const Submission& submission, LogPolicy default_policy);
Acceptance accept_rerun(Sql& sql, const Rerun& request, LogPolicy default_policy);

/// Finishes a build that can't have begun, and marks any other. Throws if it has finished.
BuildRecord cancel_build(Sql& sql, const BuildName& name, const std::string& by);
/// Throws if the build has finished, or one of the stages has an answer already.
BuildName answer_stages(Sql& sql, BuildId id, const std::vector<Approval>& approvals);

/// `change` is from Course::take_change(). If it ends the build, this queues the builds of the jobs
/// that come after a success, or the repeat of a lost build whose job asks for one.
Saved save_build(Sql& sql, BuildRecord change, LogPolicy default_policy);

/// For a master that starts: each reserved attempt may have been sent, and so now counts as
/// running.
void start_reserved(Sql& sql, LogPolicy default_policy);

/// Whatever a backup caught unfinished may have gone on since, and no attempt starts twice. So the
/// build is lost. If it had not begun, a new one takes its place.
void end_after_restore(Sql& sql, BuildId id);

}  // namespace drover
