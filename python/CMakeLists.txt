find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(fmt REQUIRED)

# nanobind's own sources are not written for unity builds.
set(unity ${CMAKE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD OFF)
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# A wheel for Python 3.12 serves every later version too.
nanobind_add_module(odewire_python STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
odewire_configure(odewire_python)
target_include_directories(odewire_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(odewire_python PRIVATE ODEWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(odewire_python PRIVATE odewire fmt::fmt)

set(package ${CMAKE_CURRENT_BINARY_DIR}/odewire)
set_target_properties(odewire_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD "${unity}")

if(SKBUILD)
  # A wheel is one folder of files that find each other, and it cannot hold links.
  set(shipped odewire odewire_python odewire_cli)
  if(ODEWIRE_SBML)
    list(APPEND shipped odewire_sbml)
  endif()
  if(ODEWIRE_PAGE)
    list(APPEND shipped odewire_page)
  endif()
  set_target_properties(${shipped} PROPERTIES INSTALL_RPATH ${odewire_origin})
  set_property(TARGET odewire PROPERTY VERSION)
  set_property(TARGET odewire PROPERTY SOVERSION)
  install(TARGETS ${shipped} DESTINATION odewire COMPONENT python)
  install(PROGRAMS command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME odewire COMPONENT python)
else()
  # Links to the sources beside the extension make the build folder an importable package.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/odewire odewire/*)
  list(REMOVE_ITEM modules __pycache__)
  file(MAKE_DIRECTORY ${package})
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/odewire/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
