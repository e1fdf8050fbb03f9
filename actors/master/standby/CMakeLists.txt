target_sources(drover_plain PRIVATE farm_keys.cpp home_services.cpp lease.cpp standby.cpp)
