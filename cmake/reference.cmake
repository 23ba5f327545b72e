# The target `reference` writes the API reference, from the public headers' comments, to
# reference/index.html in the build folder. A malformed comment fails it.
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  add_custom_target(reference VERBATIM
    COMMAND ${CMAKE_COMMAND} -E echo "heed: the API reference needs the package doxygen"
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

function(heed_add_reference)
  set(parts ${PROJECT_SOURCE_DIR}/cmake/reference)
  file(GLOB include_folders ${PROJECT_SOURCE_DIR}/*/include)
  list(FILTER include_folders EXCLUDE REGEX "/build[^/]*/include$")

  # What goes in.
  set(DOXYGEN_FILTER_PATTERNS "*.h=sed -E -f '${parts}/headers.sed'")
  set(DOXYGEN_EXCLUDE_PATTERNS */include/heed/*/detail/*)
  set(DOXYGEN_EXCLUDE_SYMBOLS heed::detail heed::kernels fmt HEED_*)
  set(DOXYGEN_EXTRACT_ALL YES)  # `exp` and `lr` need no comment, but must be found.
  set(DOXYGEN_HIDE_FRIEND_COMPOUNDS YES)
  set(DOXYGEN_MULTILINE_CPP_IS_BRIEF YES)
  set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)

  # How it looks.
  set(DOXYGEN_USE_MDFILE_AS_MAINPAGE ${parts}/front_page.md)
  set(DOXYGEN_LAYOUT_FILE ${parts}/layout.xml)
  set(DOXYGEN_HTML_OUTPUT reference)
  list(TRANSFORM include_folders APPEND /heed OUTPUT_VARIABLE DOXYGEN_STRIP_FROM_PATH)
  list(APPEND DOXYGEN_STRIP_FROM_PATH ${parts})
  set(DOXYGEN_STRIP_FROM_INC_PATH ${include_folders})
  set(DOXYGEN_GENERATE_TREEVIEW YES)
  set(DOXYGEN_HIDE_SCOPE_NAMES YES)
  set(DOXYGEN_SORT_MEMBER_DOCS NO)  # Designated initialisers must follow the fields' order.
  set(DOXYGEN_VERBATIM_HEADERS NO)
  set(DOXYGEN_HAVE_DOT NO)
  set(DOXYGEN_QUIET YES)

  doxygen_add_docs(reference ${include_folders} ${parts}/front_page.md
                   COMMENT "Writing ${PROJECT_BINARY_DIR}/reference/index.html")
endfunction()
heed_add_reference()
