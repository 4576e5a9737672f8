# Tiling data is little-endian, and plans store their structs as they lie in memory.
if(NOT CMAKE_C_BYTE_ORDER STREQUAL "LITTLE_ENDIAN")
  message(FATAL_ERROR "libtiling needs a little-endian host")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tiling STATIC ${sources})
add_library(tiling::tiling ALIAS tiling)
target_include_directories(tiling PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# A fused multiply-add rounds once, and would give other bytes on aarch64 than on x86-64.
target_compile_options(tiling PRIVATE -ffp-contract=off)
target_compile_definitions(tiling PRIVATE TL_VERSION="${PROJECT_VERSION}")
