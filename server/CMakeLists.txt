find_package(Threads REQUIRED)
pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL
                  gnutls libmicrohttpd>=0.9.75 libuv>=1.42)

# All but main(), so that unit tests can link it.
file(GLOB sources CONFIGURE_DEPENDS *.c cache/*.c http/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(tilingd_server STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(tilingd_server PUBLIC tiling_proto PkgConfig::SERVER_LIBRARIES Threads::Threads
                      PRIVATE PkgConfig::XXHASH)

include(embed.cmake)
embed(tilingd_server DASHBOARD dashboard/*.css dashboard/*.html dashboard/*.js dashboard/*.svg
      ${PROJECT_SOURCE_DIR}/examples/qwen3-14b.json)
embed(tilingd_server OPENAPI ${PROJECT_SOURCE_DIR}/proto/api/openapi.json)

add_executable(tilingd main.c)
include(CheckIPOSupported)
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  check_ipo_supported(RESULT optimise_whole)
endif()
if(optimise_whole)
  # This saves 4% of a miss. The daemon compiles the libraries' sources for itself, since an
  # installed library that held the compiler's intermediate code would link with no other version.
  set_target_properties(tilingd PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  foreach(library IN ITEMS tiling tiling_proto tilingd_server)
    foreach(property IN ITEMS SOURCES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
      set_property(TARGET tilingd APPEND PROPERTY ${property} $<TARGET_PROPERTY:${library},${property}>)
    endforeach()
  endforeach()
  target_link_libraries(tilingd PRIVATE PkgConfig::SERVER_LIBRARIES PkgConfig::CJSON
                        PkgConfig::INIH PkgConfig::XXHASH ${CSV_LIBRARY} Threads::Threads m)
else()
  target_link_libraries(tilingd PRIVATE tilingd_server)
endif()
