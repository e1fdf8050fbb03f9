# The extension is compiled against Debian's Maven, and runs in any Maven 3.
set(maven_jars)
foreach(name atinject-jsr330-api maven3-core maven3-settings maven3-settings-builder
        maven-resolver-api sisu-inject)
  find_file(JAR_${name} ${name}.jar PATHS /usr/share/java REQUIRED)
  list(APPEND maven_jars ${JAR_${name}})
endforeach()
list(JOIN maven_jars : maven_class_path)
embed_jar(maven_extension_jar extension -proc:none -Xlint:-path -cp ${maven_class_path})
embed_jar(maven_starter_jar starter)
embed_file(gradle_init_script ${CMAKE_CURRENT_SOURCE_DIR}/mirrors.gradle)

target_sources(drover_plain PRIVATE mirror_endpoint.cpp mirror_setup.cpp)
