# In a search path for libraries, the folder of the file that loads them.
set(odewire_origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

# The language level, warnings and floating-point rules of every target here.
function(odewire_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  # No contraction: compiled C++, the interpreter and emitted code must round alike.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -ffp-contract=off -fno-math-errno
    $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>
    # Windows aligns the stack to 16 bytes, but GCC spills AVX registers as if to 32.
    $<$<AND:$<PLATFORM_ID:Windows>,$<CXX_COMPILER_ID:GNU>>:-Wa,-muse-unaligned-vector-move>
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage> # It takes a unit's sources for headers.
    $<$<CONFIG:>:-O2> # A parent project that chose no build type still expects speed.
    $<$<BOOL:${ODEWIRE_WERROR}>:-Werror>)
endfunction()

# The sources of one folder, as objects of the library. Further arguments are its dependencies.
function(odewire_layer folder)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_library(odewire_${name} OBJECT ${sources})
  odewire_configure(odewire_${name})
  target_include_directories(odewire_${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(odewire_${name} PRIVATE fmt::fmt ${ARGN})
  target_sources(odewire PRIVATE $<TARGET_OBJECTS:odewire_${name}>)
  target_link_libraries(odewire PRIVATE fmt::fmt ${ARGN})
endfunction()
