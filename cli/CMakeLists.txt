find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp flags/*.cpp terminal/*.cpp)
add_executable(heed_cli ${sources})
heed_configure(heed_cli)
set_target_properties(heed_cli PROPERTIES
  OUTPUT_NAME heed RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD_BATCH_SIZE 0)

heed_optional_part(HEED_WITH_SERVER "the server" ON libcpp-httplib-dev CppHttplib)
if(HEED_WITH_SERVER)
  add_subdirectory(server)
  target_link_libraries(heed_cli PRIVATE heed_server)
endif()

# Nothing here is hot, and CLI11 and the JSON library are slow to optimise.
heed_optimise_lightly(heed_cli -Og)
# The Python package links these same objects.
target_compile_options(heed_cli PRIVATE -fPIC)
target_include_directories(heed_cli PRIVATE .)
target_link_libraries(heed_cli PRIVATE heed::models CLI11::CLI11 nlohmann_json::nlohmann_json)

# What a target in another folder must link, if it has the program's objects.
get_target_property(libraries heed_cli LINK_LIBRARIES)
add_library(heed_cli_libraries INTERFACE)
target_link_libraries(heed_cli_libraries INTERFACE ${libraries})
