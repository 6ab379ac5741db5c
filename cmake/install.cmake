# Installs both libraries, the headers, the command, and what pkg-config and find_package need.
# Those files find the rest from their own place, so the prefix may be chosen, or changed, later.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS eddy eddy_shared EXPORT eddy INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/eddy TYPE INCLUDE)
if(TARGET eddy_command)
  install(TARGETS eddy_command)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/eddy)
write_basic_package_version_file(eddy-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT eddy NAMESPACE eddy:: FILE eddy-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/eddy-config.cmake ${PROJECT_BINARY_DIR}/eddy-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH libraries_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH headers_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
configure_file(cmake/eddy.pc.in eddy.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/eddy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
