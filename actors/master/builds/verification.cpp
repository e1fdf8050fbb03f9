#include "actors/master/builds/verification.hpp"

#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/streams/artifacts/archive.hpp"
#include "actors/streams/reports/report.hpp"
#include "actors/streams/writer/log_store.hpp"

namespace drover {

Verdict verify_streams(const MasterContext& context, const AttemptOrder& order,
                       const Conclusion& conclusion) {
  LogStore& files = *context.logs;
  const AttemptName& name = order.assignment.name;
  Verdict verdict;
  const auto settle = [&](StreamKind kind, const std::function<void(const fs::path&)>& verify) {
    bool is_sound = conclusion.is_whole(kind);
    try {
      if (is_sound) {
        verify(files.file_of(name, kind));
      }
    } catch (const Error& error) {
      verdict.faults[kind] = error.what();
      is_sound = false;
    }
    is_sound ? files.sync_summary(name, kind) : files.remove_stream(name, kind);
  };
  if (!order.work.artifacts.empty()) {
    settle(StreamKind::artifacts, [&](const fs::path& file) {
      verdict.artifact_digest =
          verify_archive(file, order.assignment.is_handed_on ||
                                   context.database.read(store::IsHandedOn{name.job}));
    });
  }
  if (!order.work.tests.empty()) {
    const auto previous = context.database.read(store::FindPreviousReport{name});
    const auto earlier =
        previous ? std::optional(files.fetch(*previous, StreamKind::report)) : std::nullopt;
    settle(StreamKind::report, [&](const fs::path& file) {
      verdict.tests = verify_report(file, name.number, earlier);
    });
  }
  return verdict;
}

}  // namespace drover
