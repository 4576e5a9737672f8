# What "cmake --install" and the Debian package hold. No installed file names the prefix, so a
# tree works wherever it is put.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/tiling)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
           BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE includedir_from_pkgconfig)

# install_library(EXPORT PKGCONFIG_NAME HEADER_DIRECTORY TARGET...)
function(install_library export pkgconfig_name headers)
  install(TARGETS ${ARGN} EXPORT ${export} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${export} NAMESPACE tiling:: DESTINATION ${cmake_directory})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${headers}/ TYPE INCLUDE)
  configure_file(package/${pkgconfig_name}.pc.in ${pkgconfig_name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${pkgconfig_name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install_library(tiling-core tiling core/include tiling)
# Callers own the structs, so their sizes are part of the interface, and those grow.
write_basic_package_version_file(tiling-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES package/tiling-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tiling-config-version.cmake
        DESTINATION ${cmake_directory})
if(TILINGD_CORE_ONLY)
  return()
endif()

if(TILINGD_CLIENTS)
  set_target_properties(tiling_client PROPERTIES EXPORT_NAME client)
  # tiling-config.cmake defines this target, under a name that cannot clash with the user's own.
  target_link_libraries(tiling_proto
                        INTERFACE $<INSTALL_INTERFACE:PkgConfig::TILING_CLIENT_LIBRARIES>)
  install_library(tiling-client tiling-client clients/c/include tiling_client tiling_proto)
  install(TARGETS tilingctl)
  install(FILES ../clients/cli/tilingctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(TARGETS tilingd)
install(FILES tilingd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tilingd.service DESTINATION lib/systemd/system)
install(DIRECTORY prometheus DESTINATION ${CMAKE_INSTALL_DATADIR}/tilingd)
install(FILES haproxy.cfg DESTINATION ${CMAKE_INSTALL_DATADIR}/tilingd)

# The manual, and the files that it links to, lie as they do in the source tree.
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../clients/c/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/clients/c)
install(DIRECTORY prometheus DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy)
install(FILES haproxy.cfg DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The tilingd maintainers")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tiling plans for Ascend NPU operators")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The daemon, its command line, and the C libraries.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcjson-dev, libcurl4-openssl-dev, libxxhash-dev")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/package/postinst
                                         ${CMAKE_CURRENT_SOURCE_DIR}/package/prerm)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
