find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# Shared, so that users need none of its dependencies' headers.
add_library(odewire SHARED)
add_library(odewire::odewire ALIAS odewire)
odewire_configure(odewire)
target_include_directories(odewire PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_options(odewire PRIVATE $<$<PLATFORM_ID:Linux>:-Wl,-Bsymbolic-functions>
  $<$<PLATFORM_ID:Windows>:LINKER:--exclude-libs,ALL>) # Or it would export a static fmt.
set_target_properties(odewire PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Lowest first: a layer includes only those above it in this list.
odewire_layer(platform)
if(WIN32)
  odewire_layer(platform/windows)
else()
  odewire_layer(platform/posix Threads::Threads ${CMAKE_DL_LIBS})
endif()

find_path(UTF8_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(utf8::headers INTERFACE IMPORTED)
target_include_directories(utf8::headers INTERFACE ${UTF8_INCLUDE_DIR})
odewire_layer(text utf8::headers)

odewire_layer(io utf8::headers)

odewire_layer(graph)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_package(xbyak REQUIRED)
endif()
odewire_layer(codegen $<TARGET_NAME_IF_EXISTS:xbyak::xbyak>)

find_path(SUITESPARSE_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(KLU_LIBRARY klu REQUIRED)
find_library(AMD_LIBRARY amd REQUIRED)
find_library(BTF_LIBRARY btf REQUIRED)
odewire_layer(linear ${KLU_LIBRARY} ${AMD_LIBRARY} ${BTF_LIBRARY})
target_include_directories(odewire_linear SYSTEM PRIVATE ${SUITESPARSE_INCLUDE_DIR})
set_source_files_properties(linear/dense.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

odewire_layer(solve/base)
odewire_layer(solve/lower)
odewire_layer(solve/formulas)
odewire_layer(solve/compiled)
odewire_layer(solve/methods)
odewire_layer(solve/jumps)
odewire_layer(solve/firings)
odewire_layer(solve/delays)
odewire_layer(solve/safeguards)
odewire_layer(solve/driver)
odewire_layer(solve/tangents)
# Clang warns of each `omp simd` loop that it leaves scalar, as it must under a sanitizer.
foreach(target odewire_linear odewire_solve_base odewire_solve_compiled odewire_solve_methods
               odewire_solve_tangents)
  target_compile_options(${target} PRIVATE
    -fopenmp-simd $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
endforeach()

odewire_layer(language)
# The standard library is built in, as pairs of a path and a text.
file(GLOB standard_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/std/*.odw)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${standard_files})
set(pairs "")
foreach(path IN LISTS standard_files)
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND pairs "{\"std/${name}\", R\"odw(${text})odw\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/standard_files.inc CONTENT "@pairs@" @ONLY)
target_include_directories(odewire_language PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

odewire_layer(model)

odewire_layer(structure)

odewire_layer(show)

odewire_layer(run Threads::Threads)

odewire_layer(sensitivity)

odewire_layer(plot)

find_package(Eigen3 REQUIRED NO_MODULE)
odewire_layer(analysis/eigen Eigen3::Eigen)
odewire_layer(analysis/common)
odewire_layer(analysis/modes)
odewire_layer(analysis/steady)
odewire_layer(analysis/orbits)
odewire_layer(analysis/branches)
odewire_layer(analysis/response)
odewire_layer(analysis/portrait)
odewire_layer(analysis/exact Eigen3::Eigen)
odewire_layer(analysis/accuracy)
odewire_layer(analysis/present)

odewire_layer(trace)

odewire_layer(sweep Threads::Threads)

odewire_layer(fit/base Eigen3::Eigen Threads::Threads)
odewire_layer(fit/objective)
odewire_layer(fit/search)
odewire_layer(fit/data)
find_package(yaml-cpp REQUIRED)
odewire_layer(fit/petab $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
odewire_layer(fit/present)

odewire_layer(api)

if(ODEWIRE_SBML)
  add_subdirectory(sbml)
else()
  target_compile_definitions(odewire_api PRIVATE ODEWIRE_WITHOUT_SBML)
endif()
