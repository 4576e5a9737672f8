cmake_minimum_required(VERSION 3.22)
project(tilingd VERSION 0.1.0 LANGUAGES C)

option(TILINGD_CORE_ONLY "Build libtiling alone, which needs no other library" OFF)
option(TILINGD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TILINGD_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the unit tests, which need Criterion" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2)
if(TILINGD_WERROR)
  add_compile_options(-Werror)
endif()
if(TILINGD_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

# Internal headers are named from the root, as in "core/text.h".
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(core)
if(TILINGD_CORE_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
add_subdirectory(proto)
add_subdirectory(server)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
