// Writes a job file as a person would. libyaml can't write comments, which is why this is ours.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace drover::import {

/// Keys come in the order in which one reads a job. The key "#" is a comment before its object.
std::string write_yaml(const nlohmann::ordered_json& job);

std::string as_comment(const std::string& text, const std::string& indent = "");

/// Without the indentation that all its lines have.
std::string dedented(const std::string& text);

}  // namespace drover::import
