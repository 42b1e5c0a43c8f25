# The live page and the reports: a module that the library opens from beside itself when asked.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# All that needs no socket, which the tests and the fuzzer link too.
file(GLOB sources CONFIGURE_DEPENDS session/*.cpp)
add_library(odewire_session OBJECT ${sources} ${PROJECT_SOURCE_DIR}/cli/spelling.cpp)
odewire_configure(odewire_session)
target_include_directories(odewire_session PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(odewire_session PUBLIC odewire fmt::fmt nlohmann_json::nlohmann_json)

# plotly.js comes with its makers' Python package, which Debian keeps in a folder of its own.
find_program(PLOTLY_PYTHON NAMES ${Python_EXECUTABLE} python3 python NO_CACHE)
execute_process(
  COMMAND ${PLOTLY_PYTHON} -c
          "import importlib.util as u; print(u.find_spec('plotly').submodule_search_locations[0])"
  OUTPUT_VARIABLE plotly_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_file(PLOTLY_JS NAMES plotly.min.js plotly.js REQUIRED NO_CMAKE_FIND_ROOT_PATH
          HINTS ${plotly_package}/package_data PATHS /usr/share/python3-plotly)

file(GLOB web_files CONFIGURE_DEPENDS web/*.js web/*.css web/*.html)
add_custom_command(OUTPUT files.cpp VERBATIM DEPENDS embed.cmake ${PLOTLY_JS} ${web_files}
  COMMAND ${CMAKE_COMMAND} -DPLOTLY_JS=${PLOTLY_JS} "-DFILES=${web_files}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/files.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)

add_library(odewire_page MODULE document.cpp server.cpp ${CMAKE_CURRENT_BINARY_DIR}/files.cpp)
odewire_configure(odewire_page)
target_link_libraries(odewire_page PRIVATE
  odewire_session Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
set_target_properties(odewire_page PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH ${odewire_origin})

# cpp-httplib is one header, except that Debian splits a library off it.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
target_include_directories(odewire_page SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
file(STRINGS ${HTTPLIB_INCLUDE_DIR}/httplib.h is_whole REGEX "^inline Server::Server")
if(NOT is_whole)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  target_link_libraries(odewire_page PRIVATE PkgConfig::httplib)
endif()
