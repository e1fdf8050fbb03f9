target_sources(drover_plain PRIVATE archive.cpp folder_beneath.cpp format.cpp glob.cpp packer.cpp)
