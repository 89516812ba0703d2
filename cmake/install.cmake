include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory "${CMAKE_INSTALL_DATADIR}/cmake/saccade")
configure_package_config_file(cmake/saccade-config.cmake.in saccade-config.cmake
  INSTALL_DESTINATION "${package_directory}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(saccade-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/saccade TYPE INCLUDE)
install(FILES cmake/saccade-targets.cmake "${PROJECT_BINARY_DIR}/saccade-config.cmake"
  "${PROJECT_BINARY_DIR}/saccade-config-version.cmake" DESTINATION "${package_directory}")
install(FILES LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME saccade-${PROJECT_VERSION}) # Headers suit any system.
  include(CPack)
endif()
