find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenBLAS REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE shared CONFIGURE_DEPENDS internal/*.cpp kernels/*.cpp)
heed_add_library(core ${shared})
heed_use_highway(heed_core kernels/simd)
target_compile_definitions(heed_core PRIVATE HEED_VERSION="${PROJECT_VERSION}")
target_link_libraries(heed_core
  PUBLIC fmt::fmt
  PRIVATE OpenBLAS::OpenBLAS Threads::Threads ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Unity files tie unrelated code together, so a program keeps only the functions that it reaches.
target_link_options(heed_core INTERFACE LINKER:--gc-sections)
# With Clang's sanitizers these take minutes to compile, unless Highway's inlining is not forced.
if(HEED_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set_property(SOURCE kernels/simd/groups.cpp kernels/simd/vector_math.cpp
               APPEND PROPERTY COMPILE_OPTIONS -U__OPTIMIZE__)
  set_property(SOURCE kernels/simd/groups.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-inline)
endif()
