# A library of its own, so that the tests and the fuzzer can link it. It is not installed.
find_package(CppHttplib REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heed_server STATIC ${sources})
heed_configure(heed_server)
set_target_properties(heed_server PROPERTIES UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON)
heed_optimise_lightly(heed_server -Og)
target_compile_definitions(heed_server INTERFACE HEED_HAS_SERVER)
target_include_directories(heed_server PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(heed_server
  PUBLIC heed::models
  PRIVATE CppHttplib::CppHttplib nlohmann_json::nlohmann_json Threads::Threads)
