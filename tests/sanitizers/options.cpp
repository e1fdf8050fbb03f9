// What the sanitizers' runtimes ask of a program as it starts. A report goes to a file, because the
// process that makes it may be one whose death a test expects.

#ifndef REPORTS
#define REPORTS "reports"
#endif
#define TO_A_FILE "log_path=" REPORTS "/process"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the runtimes' names.
extern "C" {

const char* __asan_default_options() { return TO_A_FILE ":handle_abort=1"; }
const char* __ubsan_default_options() { return TO_A_FILE ":print_stacktrace=1"; }
const char* __tsan_default_options() { return TO_A_FILE ":exitcode=0"; }

/// These two synchronise inside libraries, out of TSan's sight: libstdc++ counts the references to
/// the text that copies of an Error share, and glibc has a private lock for the time zone.
const char* __tsan_default_suppressions() {
  return "race:std::runtime_error::~runtime_error\n"
         "race:tzset_internal\n";
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
