find_package(fmt REQUIRED)
find_package(GTest REQUIRED)

# One program for each folder that holds *_test.cpp files.
file(GLOB all_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM all_tests REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
if(NOT ODEWIRE_PAGE)
  list(REMOVE_ITEM folders page)
endif()

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  odewire_configure(${folder}_test)
  # Tests spend their time in the library, so optimising them would only slow the build.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/src .)
  target_link_libraries(${folder}_test PRIVATE odewire fmt::fmt GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

target_compile_options(solve_test PRIVATE -fopenmp-simd) # It takes steps on the solver's algebra.

# The longest start first, so that none runs on alone.
set_tests_properties(solve PROPERTIES COST 2)
set_tests_properties(analysis linear PROPERTIES COST 1)

if(ODEWIRE_PAGE)
  target_link_libraries(page_test PRIVATE odewire_session)
endif()

if(ODEWIRE_FUZZ)
  add_subdirectory(fuzz)
endif()

find_package(ZLIB REQUIRED)
target_link_libraries(sbml_test PRIVATE ZLIB::ZLIB)
add_dependencies(sbml_test odewire_sbml)
