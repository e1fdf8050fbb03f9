# What `cpack -G DEB` makes of the install rules.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} drover Unspecified /
  ${PROJECT_BINARY_DIR} drover debian /)
# Whatever the umask of the one who packs.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PACKAGE_CONTACT "The drover maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "build farm runtime")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "drover runs shell and JVM builds on a farm of agents. This package holds the
master, the agent and the command line. It starts no service by itself.")

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The master loads libcurl and libpq with dlopen, where dpkg-shlibdeps can't see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libcurl4 (>= 7.85), libpq5, systemd-standalone-sysusers | systemd-sysusers, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, git, git-lfs, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "default-jre-headless, podman")

set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
