find_package(fmt 9 REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenBLAS REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE shared CONFIGURE_DEPENDS internal/*.cpp kernels/*.cpp)
# Highway compiles these once per instruction set by having each include itself.
file(GLOB vector_kernels CONFIGURE_DEPENDS kernels/simd/*.cpp)
set_source_files_properties(${vector_kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Otherwise an inner loop's speed moves by a tenth with wherever the linker puts it.
set_source_files_properties(${vector_kernels} PROPERTIES COMPILE_OPTIONS -falign-loops=64)

heed_add_library(core ${shared})
target_compile_definitions(heed_core PRIVATE HEED_VERSION="${PROJECT_VERSION}")
target_link_libraries(heed_core
  PUBLIC fmt::fmt
  PRIVATE hwy::hwy OpenBLAS::OpenBLAS Threads::Threads ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# AVX-512, AVX2, NEON and one fallback: each further target would only add build time and size.
target_compile_definitions(heed_core PRIVATE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
# Unity files tie unrelated code together, so a program keeps only the functions that it reaches.
target_link_options(heed_core INTERFACE LINKER:--gc-sections)
