target_sources(drover_plain PRIVATE
  course.cpp graphs.cpp orders.cpp rerun.cpp stage_views.cpp standings.cpp)
