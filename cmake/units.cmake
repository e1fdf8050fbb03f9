# The files of a folder are compiled as one unit. The compiler spends most of a file's time on the
# headers and templates that its neighbours need too, and in a unit it does that work once.
#
# So a name that is private to a file must not clash in its unit. With -DCMAKE_UNITY_BUILD=OFF each
# file is compiled alone, which is slower from cold and quicker after an edit.

option(CMAKE_UNITY_BUILD "Compile the files of a folder together" ON)

# A unit is a folder two levels deep with all that is inside it, or one of the master's large parts.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(REGEX MATCH "^actors/master/(builds|members|store|triggers)|^[^/]+(/[^/]+)?" unit ${folder})
    string(MAKE_C_IDENTIFIER ${unit} unit)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()
