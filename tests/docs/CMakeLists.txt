# Compiles the docs' C++ snippets, and checks their links.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${PROJECT_SOURCE_DIR}/docs/*/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(PAGES_IN ${PROJECT_SOURCE_DIR})
set(SNIPPETS ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
include(snippets.cmake)

add_library(doc_snippets OBJECT ${SNIPPETS})
set_target_properties(doc_snippets PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(doc_snippets PRIVATE -O0)
target_include_directories(doc_snippets PRIVATE .)
target_link_libraries(doc_snippets PRIVATE heed::heed)

add_test(NAME doc_links COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_links.cmake
                                ${pages})
