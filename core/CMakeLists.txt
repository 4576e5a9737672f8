# Tiling data is little-endian, and plans store their structs as they lie in memory.
if(NOT CMAKE_C_BYTE_ORDER STREQUAL "LITTLE_ENDIAN")
  message(FATAL_ERROR "libtiling needs a little-endian host")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tiling STATIC ${sources})
add_library(tiling::tiling ALIAS tiling)
target_include_directories(tiling PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(tiling PRIVATE TL_VERSION="${PROJECT_VERSION}")
