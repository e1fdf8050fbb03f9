// What the cache reads of a step's JVM and keeper, and what it hands to the keeper, without the
// I/O. A build can write to all of it, so nothing here is trusted. layout.hpp names the files.
#pragma once

#include <optional>
#include <string_view>

#include "messages/blob_traffic.hpp"
#include "messages/class_path.hpp"
#include "messages/java_launch.hpp"

namespace drover {

struct JarRequest {
  Digest digest;
  std::optional<ByteRange> range;  ///< Not empty, and inside the jar. Without one, all is wanted.
};

/// Leaves out a record that asks for what `files` don't have.
std::vector<JarRequest> parse_requests(std::string_view records,
                                       const std::vector<ClassPathFile>& files);

/// The master checks the entries against its own jars.
std::vector<EntryRead> parse_trace(std::string_view records);

/// The lines of a JVM's list of loaded classes, in the form that -Xshare:dump reads.
std::vector<std::string> parse_class_list(std::string_view text);

/// How a launch is handed from the agent to the keeper, as a file's content.
std::string write_java_launch(const JavaLaunch& launch);
/// Throws Error if the text is damaged or of another version.
JavaLaunch parse_java_launch(std::string_view text);

}  // namespace drover
