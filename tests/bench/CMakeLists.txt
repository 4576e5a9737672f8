add_custom_target(benchmarks)
add_dependencies(benchmarks tilingd)

foreach(program bench_core bench_threads)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.c)
  target_link_libraries(${program} PRIVATE tilingd_server)
  add_dependencies(benchmarks ${program})
endforeach()
