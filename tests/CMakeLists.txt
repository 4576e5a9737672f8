pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE tilingd_server PkgConfig::CRITERION)
target_compile_definitions(unit_tests PRIVATE SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

add_test(NAME unit COMMAND unit_tests)
# Criterion succeeds when it finds no test.
set_tests_properties(unit PROPERTIES FAIL_REGULAR_EXPRESSION "Tested: 0 " TIMEOUT 300)

if(TILINGD_CLIENTS)
  add_subdirectory(bench)
  add_executable(client_driver programs/client_driver.c)
  target_link_libraries(client_driver PRIVATE tiling_client tiling_proto)
endif()
