# A module of its own, which the library opens from beside itself when a model is SBML.
find_path(SBML_INCLUDE_DIR sbml/SBMLTypes.h REQUIRED)
# The archive comes first: the shared library binds all its symbols as it opens, which takes several
# times as long. Set SBML_LIBRARY where the archive is not position-independent.
find_library(SBML_LIBRARY NAMES sbml-static sbml NAMES_PER_DIR REQUIRED)
find_library(MD_LIBRARY md REQUIRED)
find_package(BZip2 REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(odewire_sbml MODULE ${sources})
odewire_configure(odewire_sbml)
target_include_directories(odewire_sbml PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(odewire_sbml SYSTEM PRIVATE ${SBML_INCLUDE_DIR})
target_link_libraries(odewire_sbml PRIVATE
  odewire fmt::fmt ${SBML_LIBRARY} ${MD_LIBRARY} BZip2::BZip2 LibXml2::LibXml2 ZLIB::ZLIB)
target_link_options(odewire_sbml PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
set_target_properties(odewire_sbml PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH ${odewire_origin})
