find_package(Catch2 REQUIRED)

add_library(heed_test_main OBJECT support/main.cpp)
heed_configure(heed_test_main)
target_link_libraries(heed_test_main PUBLIC Catch2::Catch2)

# Builds every test in FOLDERS as one program, linked with LIBRARIES.
function(heed_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name} ${sources})
  heed_configure(test_${name})
  # Assertions compile slowly when optimised, and the time is spent inside the library anyway.
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(test_${name} PRIVATE HEED_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE heed_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT HEED_OFFLINE=1)
endfunction()

heed_add_tests(datasets FOLDERS datasets LIBRARIES heed::datasets)
include(datasets/setup.cmake)
