pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl>=7.79)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tiling_client STATIC ${sources})
add_library(tiling::client ALIAS tiling_client)
target_include_directories(tiling_client
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(tiling_client PUBLIC tiling
                      PRIVATE tiling_proto $<BUILD_INTERFACE:PkgConfig::CURL>)

if(BUILD_TESTING)
  add_executable(pass_linked examples/pass_linked.c)
  target_link_libraries(pass_linked PRIVATE tiling)
  add_executable(pass_remote examples/pass_remote.c)
  target_link_libraries(pass_remote PRIVATE tiling_client)
endif()
