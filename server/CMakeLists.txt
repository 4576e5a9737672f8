find_package(Threads REQUIRED)
pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd libuv inih)

include(embed_dashboard.cmake)
set(dashboard_files ${CMAKE_CURRENT_BINARY_DIR}/dashboard_files.c)
embed_dashboard(${CMAKE_CURRENT_SOURCE_DIR}/dashboard ${dashboard_files})

# All but main(), so that unit tests can link it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(tilingd_server STATIC ${sources} ${dashboard_files})
target_link_libraries(tilingd_server PUBLIC tiling_proto PkgConfig::SERVER_LIBRARIES Threads::Threads)

add_executable(tilingd main.c)
target_link_libraries(tilingd PRIVATE tilingd_server)
