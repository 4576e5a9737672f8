find_package(Threads REQUIRED)
pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd libuv inih)

# All but main(), so that unit tests can link it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(tilingd_server STATIC ${sources})
target_link_libraries(tilingd_server PUBLIC tiling_proto PkgConfig::SERVER_LIBRARIES Threads::Threads
                      PRIVATE PkgConfig::XXHASH)

include(embed.cmake)
embed(tilingd_server DASHBOARD dashboard/*.css dashboard/*.html dashboard/*.js dashboard/*.svg)
embed(tilingd_server OPENAPI ${PROJECT_SOURCE_DIR}/proto/openapi.json)

add_executable(tilingd main.c)
target_link_libraries(tilingd PRIVATE tilingd_server)
