# embed(TARGET GROUP PATTERN...) compiles files into a target, as GROUP_FILES and GROUP_ETAG of
# embedded.h. This happens while configuring, and the build configures again when a file is
# changed, added or removed.
function(embed target group)
  set(type.css "text/css; charset=utf-8")
  set(type.html "text/html; charset=utf-8")
  set(type.js "text/javascript; charset=utf-8")
  set(type.json "application/json")
  set(type.svg "image/svg+xml")
  file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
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

  set(output ${CMAKE_CURRENT_BINARY_DIR}/${group}.c)
  target_sources(${target} PRIVATE ${output})
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "server/embedded.h"

@arrays@
const embedded_file @group@_FILES[] = {
@rows@    {0},
};

const char @group@_ETAG[] = "\"@digest@\"";
]])
endfunction()
