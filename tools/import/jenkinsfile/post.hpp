// `post`: what runs after a stage or a pipeline, depending on its result.
#pragma once

#include "tools/import/place.hpp"

namespace drover::import {

/// For a single stage. The blocks become `finally` steps that look at $BUILD_RESULT.
void translate_post(const Call& post, const Place& place);

/// For several. Each block becomes a stage that is like `model`, and `ends` becomes what a stage
/// after them needs.
void translate_post_as_stages(const Call& post, const Place& model, bool is_of_pipeline,
                              Json& ends);

}  // namespace drover::import
