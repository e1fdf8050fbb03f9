target_sources(drover_plain PRIVATE id_token.cpp provider.cpp)
target_link_libraries(drover_plain PRIVATE ${CJOSE_LIBRARY})
