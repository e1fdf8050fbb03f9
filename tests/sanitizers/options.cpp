// What the sanitizers' runtimes ask of a program as it starts. A report goes to a file, because the
// process that makes it may be one whose death a test expects.

#ifndef REPORTS
#define REPORTS "reports"
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the runtimes' names.
extern "C" {

const char* __asan_default_options() { return "log_path=" REPORTS "/address:handle_abort=1"; }
const char* __ubsan_default_options() { return "log_path=" REPORTS "/address:print_stacktrace=1"; }
const char* __tsan_default_options() { return "log_path=" REPORTS "/thread:exitcode=0"; }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
