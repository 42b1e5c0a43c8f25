# Writes files.cpp, which defines what files.hpp declares, from PLOTLY_JS and FILES.
file(REAL_PATH ${PLOTLY_JS} plotly)
set(packed ${CMAKE_CURRENT_BINARY_DIR}/plotly.gz)
file(ARCHIVE_CREATE OUTPUT ${packed} PATHS ${plotly} FORMAT raw COMPRESSION GZip)

set(pairs "")
foreach(path IN LISTS FILES packed)
  cmake_path(GET path FILENAME name)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND pairs "{\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE files.cpp
     "#include \"files.hpp\"\nconst odewire::page::Files odewire::page::files{\n${pairs}};\n")
