file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tilingctl ${sources})
target_link_libraries(tilingctl PRIVATE tiling_client tiling_proto)
