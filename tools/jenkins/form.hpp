// The ways in which Jenkins's callers pass values: in the query, in a form, or as JSON in a form.
#pragma once

#include "tools/http/message.hpp"

namespace drover::jenkins {

/// The query's fields, and those of a URL-encoded or multipart body. Throws Error.
Variables fields_of(const http::Request& request);

/// The build's parameters among the fields. A field that is meant for Jenkins itself, such as
/// `delay`, counts only if the job has a parameter of that name. Throws Error.
Variables parameters_among(Variables fields, const Job& job);

}  // namespace drover::jenkins
