find_package(nlohmann_json 3.11 REQUIRED)
find_package(xxHash MODULE REQUIRED)
find_package(ZLIB REQUIRED)

heed_add_library(models)
target_link_libraries(heed_models
  PUBLIC heed::optim heed::datasets
  PRIVATE xxHash::xxhash ZLIB::ZLIB $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# The time is spent in the ops, and settings and JSON are slow to optimise further.
heed_optimise_lightly(heed_models -O1)
# The linear solvers have loops of their own.
file(GLOB solvers CONFIGURE_DEPENDS src/text/linear/*.cpp)
set(level -O3)
if(HEED_SANITIZE)
  set(level -O1)
endif()
set_source_files_properties(${solvers} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:${level}>)
