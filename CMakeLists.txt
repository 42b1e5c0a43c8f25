cmake_minimum_required(VERSION 3.25)
project(odewire VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Builds and solves systems of ordinary differential equations")

option(ODEWIRE_TESTS "Build the tests" OFF)
option(ODEWIRE_PYTHON "Build the Python package" OFF)
option(ODEWIRE_SBML "Build the module that reads SBML" ON)
option(ODEWIRE_PAGE "Build the live page and the HTML reports" ${PROJECT_IS_TOP_LEVEL})
option(ODEWIRE_FUZZ "With the tests, build the libFuzzer targets" OFF)
option(ODEWIRE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Each folder as one unit builds in half the time, since most of that goes on headers.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/Targets.cmake)
add_subdirectory(src)
if(ODEWIRE_PAGE)
  add_subdirectory(page)
endif()

# A project that fetches this one gets the library alone, and a wheel has its own layout.
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(cli)
  if(NOT SKBUILD)
    include(cmake/Install.cmake)
  endif()
endif()

if(ODEWIRE_PYTHON)
  add_subdirectory(python)
endif()

if(ODEWIRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
