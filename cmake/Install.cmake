# `cmake --install` gives the command and the CMake package; `cpack` gives the same as a .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/odewire)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(odewire_cli PROPERTIES INSTALL_RPATH ${odewire_origin}/${bin_to_lib})
# Before version 1, each minor version may change the binary interface.
set_target_properties(odewire PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS odewire EXPORT odewire)
install(TARGETS odewire_cli)
if(ODEWIRE_SBML)
  install(TARGETS odewire_sbml LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(ODEWIRE_PAGE)
  install(TARGETS odewire_page LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY include/odewire TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The library hides its dependencies, so its exported target is the whole package.
install(EXPORT odewire NAMESPACE odewire:: FILE odewireConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(odewireConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/odewireConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The odewire authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
