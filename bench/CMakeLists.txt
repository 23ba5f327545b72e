find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(heed_bench ${sources})
heed_configure(heed_bench)
set_target_properties(heed_bench PROPERTIES
  OUTPUT_NAME heed-bench RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Nothing here is hot, and CLI11 is slow to optimise.
heed_optimise_lightly(heed_bench -Og)
target_include_directories(heed_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(heed_bench PRIVATE heed::optim CLI11::CLI11)
