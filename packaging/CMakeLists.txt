# What `cmake --install` installs. The component `debian` goes only into the package, and the
# component `local` stays out of it.
include(GNUInstallDirs)

add_custom_command(OUTPUT drover.1.gz drover-keeper.1.gz
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-man-page $<TARGET_FILE:drover> >drover.1
  COMMAND gzip --best --no-name --force drover.1
  COMMAND ln --symbolic --force drover.1.gz drover-keeper.1.gz
  DEPENDS drover write-man-page man-page.awk)
add_custom_command(OUTPUT changelog.gz
  COMMAND gzip --best --no-name <${CMAKE_CURRENT_SOURCE_DIR}/debian/changelog >changelog.gz
  DEPENDS debian/changelog)
add_custom_target(installable ALL DEPENDS drover.1.gz changelog.gz)

# drover looks for its keeper beside itself.
install(TARGETS drover drover-keeper)

set(source ${PROJECT_SOURCE_DIR})
set(made ${CMAKE_CURRENT_BINARY_DIR})
set(share ${CMAKE_INSTALL_DATADIR})
install(FILES ${made}/drover.1.gz ${made}/drover-keeper.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${source}/README.md TYPE DOC)
install(DIRECTORY ${source}/docs ${source}/config/examples TYPE DOC)
install(DIRECTORY pools TYPE DOC USE_SOURCE_PERMISSIONS)
install(FILES debian/copyright ${made}/changelog.gz TYPE DOC COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${source}/config/job.schema.json DESTINATION ${share}/drover)
install(FILES ${source}/tools/commands/completion/completion.bash
  DESTINATION ${share}/bash-completion/completions RENAME drover)

install(FILES systemd/drover-master.service systemd/drover-agent.service
  DESTINATION lib/systemd/system)
install(FILES systemd/users.conf DESTINATION lib/sysusers.d RENAME drover.conf)

# Only dpkg knows how to spare a settings file that has been edited.
install(DIRECTORY settings/ DESTINATION /etc/drover COMPONENT debian EXCLUDE_FROM_ALL)
install(DIRECTORY settings DESTINATION ${share}/drover COMPONENT local)

set(zsh_script ${source}/tools/commands/completion/completion.zsh)
install(FILES ${zsh_script} DESTINATION ${share}/zsh/vendor-completions RENAME _drover
  COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${zsh_script} DESTINATION ${share}/zsh/site-functions RENAME _drover COMPONENT local)

include(debian/package.cmake)
