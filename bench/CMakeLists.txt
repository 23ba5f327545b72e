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

if(HEED_BUILD_MODELS)
  add_executable(heed_bench_inference inference/main.cpp)
  heed_configure(heed_bench_inference)
  set_target_properties(heed_bench_inference PROPERTIES
    OUTPUT_NAME heed-bench-inference RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  heed_optimise_lightly(heed_bench_inference -Og)
  target_link_libraries(heed_bench_inference PRIVATE heed::models)
endif()
