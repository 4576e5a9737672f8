# find_package(tiling) gives tiling::tiling, which needs no other library.
# find_package(tiling COMPONENTS client) adds tiling::client, which needs libcurl, cJSON and xxHash.
include(${CMAKE_CURRENT_LIST_DIR}/tiling-core.cmake)

if("client" IN_LIST tiling_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/tiling-client.cmake)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(TILING_CLIENT_LIBRARIES QUIET IMPORTED_TARGET libcurl libcjson libxxhash)
  endif()
  if(TILING_CLIENT_LIBRARIES_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/tiling-client.cmake)
    set(tiling_client_FOUND TRUE)
  endif()
endif()

foreach(_tiling_component IN LISTS tiling_FIND_COMPONENTS)
  if(tiling_FIND_REQUIRED_${_tiling_component} AND NOT tiling_${_tiling_component}_FOUND)
    set(tiling_FOUND FALSE)
    string(CONCAT tiling_NOT_FOUND_MESSAGE
           "The component ${_tiling_component} is missing. The only one is client, which needs a "
           "full install, pkg-config, and the development files of libcurl, cJSON and xxHash.")
  endif()
endforeach()
