# Writes the C file that defines what dashboard_files.h declares. This happens while configuring,
# and the build configures again when a file is changed, added or removed.
function(embed_dashboard directory output)
  set(type.css "text/css; charset=utf-8")
  set(type.html "text/html; charset=utf-8")
  set(type.js "text/javascript; charset=utf-8")
  set(type.svg "image/svg+xml")
  file(GLOB paths CONFIGURE_DEPENDS
       ${directory}/*.css ${directory}/*.html ${directory}/*.js ${directory}/*.svg)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})

  set(arrays "")
  set(rows "")
  foreach(path IN LISTS paths)
    cmake_path(GET path FILENAME name)
    cmake_path(GET path EXTENSION LAST_ONLY extension)
    string(MAKE_C_IDENTIFIER ${name} array)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
    string(APPEND rows "    {\"${name}\", \"${type${extension}}\", ${array}, sizeof ${array}},\n")
  endforeach()
  string(SHA1 digest "${arrays}")

  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "server/dashboard_files.h"

@arrays@
const dashboard_file DASHBOARD_FILES[] = {
@rows@    {0},
};

const char DASHBOARD_ETAG[] = "\"@digest@\"";
]])
endfunction()
