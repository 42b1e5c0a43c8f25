find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(odewire_cli ${sources})
odewire_configure(odewire_cli)
target_include_directories(odewire_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(odewire_cli PRIVATE ODEWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(odewire_cli PRIVATE odewire CLI11::CLI11 fmt::fmt)
# Windows would give the main thread a quarter of `platform::stack_size`.
target_link_options(odewire_cli PRIVATE $<$<PLATFORM_ID:Windows>:LINKER:--stack,0x800000>)
set_target_properties(odewire_cli PROPERTIES
  OUTPUT_NAME odewire RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
