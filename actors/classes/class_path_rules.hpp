// What a class path must be like before anything is laid out for it.
#pragma once

#include <string_view>

#include "messages/class_path.hpp"

namespace drover {

constexpr std::uint64_t jar_size_limit = 2 * gibibyte;
constexpr std::size_t class_path_file_limit = 10'000;

/// Whether `path` stays below the folder it is joined to: no empty, "." or ".." part.
bool is_plain_path(std::string_view path);

/// Throws an Error unless `class_path` keeps the promises of messages/class_path.hpp.
void check_class_path(const ClassPath& class_path);

}  // namespace drover
