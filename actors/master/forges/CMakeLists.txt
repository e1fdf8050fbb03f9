target_sources(drover_plain PRIVATE forge_api.cpp signature.cpp)
