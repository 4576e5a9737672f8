pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET GLOBAL libcjson>=1.7.14)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET GLOBAL inih)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8.0)
# libcsv has no pkg-config file. Like inih, it serves only files that the C client never links in.
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tiling_proto STATIC ${sources})
target_compile_definitions(tiling_proto PUBLIC _GNU_SOURCE)
target_link_libraries(tiling_proto PUBLIC tiling $<BUILD_INTERFACE:PkgConfig::CJSON>
                      PRIVATE $<BUILD_INTERFACE:PkgConfig::INIH> $<BUILD_INTERFACE:PkgConfig::XXHASH>
                              $<BUILD_INTERFACE:${CSV_LIBRARY}> m)
