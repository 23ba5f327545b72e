# Compiles every C++ snippet of the docs: a program in a namespace of its own, and anything else as
# the body of a function that sees the names in context.h.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${PROJECT_SOURCE_DIR}/docs/*/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(programs "")
set(fragments "")
set(count 0)
foreach(page IN LISTS pages)
  file(READ ${page} rest)
  while(rest MATCHES "```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} code)
    math(EXPR count "${count} + 1")
    set(code "#line 1 \"${page}, in a snippet\"\n${code}")
    if(code MATCHES "int main\\(")
      string(REPLACE "#include <heed/heed.h>" "" code "${code}")
      string(REPLACE "int main(" "auto run(" code "${code}")
      string(APPEND programs "namespace program_${count} {\n${code}}\n")
    else()
      string(APPEND fragments "void fragment_${count}() {\n${code}}\n")
    endif()
  endwhile()
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/snippets.new
     "#include <heed/heed.h>\n${programs}#include \"context.h\"\n${fragments}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/snippets.new ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp
     ONLY_IF_DIFFERENT)

add_library(doc_snippets OBJECT ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
set_target_properties(doc_snippets PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(doc_snippets PRIVATE -O0)
target_include_directories(doc_snippets PRIVATE .)
target_link_libraries(doc_snippets PRIVATE heed::heed)

add_test(NAME doc_links COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_links.cmake
                                ${pages})
