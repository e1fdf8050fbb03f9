// Reads the test cases of a JUnit XML file. The format has no standard, so this follows what test
// runners write. It counts cases at any depth, and ignores a file's own totals.
#pragma once

#include "actors/platform/xml.hpp"
#include "actors/streams/reports/case_text.hpp"
#include "messages/test_report.hpp"

namespace drover {

/// Hands over each case as it ends, masked and within the limits of a report. Throws xml::Fault,
/// after the cases that come before the fault.
void read_junit(const std::function<std::string_view()>& read, const Mask& mask,
                const std::function<void(TestCase)>& take);

/// Seconds in any locale's spelling, such as "1,234.5" or "0,5". Zero if they make no sense.
Duration parse_junit_time(std::string_view seconds);

}  // namespace drover
