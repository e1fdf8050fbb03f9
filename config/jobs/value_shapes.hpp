// The shapes of values that jobs, stages and steps have in common.
#pragma once

#include "config/documents/shapes.hpp"
#include "messages/job.hpp"

namespace drover::shapes {

using Texts = std::vector<std::string>;

Shape<Duration> duration();
Shape<std::uint64_t> size();
/// `what` is "job", for example.
Shape<std::string> name_of_a(std::string_view what);
/// `what` is "a lock", for example.
Shape<std::string> title(std::string_view what);
Shape<std::string> prose();
Shape<Texts> distinct(const Shape<Texts>& texts);
Shape<Variables> variables();
/// Refuses a member of an object, on its own line, unless it can be a variable with this value.
void check_variable(const Field& object, const Field& member, const std::string& value);

}  // namespace drover::shapes
