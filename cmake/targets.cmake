# How every heed target is built. Nothing here reaches users' own targets.

set(HEED_UNITY_BATCH 24 CACHE STRING "Sources in a unity file; more are faster cold, and slower to rebuild")

# Gives TARGET heed's warnings and optimisation, and builds it from a few unity files.
function(heed_configure target)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${HEED_UNITY_BATCH})
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Without contraction a loop's vector body and scalar tail round alike on every CPU.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math
    -fopenmp-simd -ffunction-sections -fdata-sections
    $<$<BOOL:${HEED_WERROR}>:-Werror>
    $<$<CONFIG:>:-O3>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    # GCC 12 reports an overlapping copy inside std::string for "text" + string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  # GCC takes a source file inside a unity file for a header, and objects to its local types.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  # Clang reports each `omp simd` loop that it leaves scalar, as it must under sanitizers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  if(HEED_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${HEED_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${HEED_SANITIZE})
  endif()
endfunction()

# For code whose time is spent elsewhere: LEVEL, or with sanitizers none, in place of the build's own.
function(heed_optimise_lightly target level)
  if(HEED_SANITIZE)
    set(level -O0)
  endif()
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${level}>)
endfunction()

# For TARGET's vector kernels, which are the sources in FOLDER.
function(heed_use_highway target folder)
  find_package(hwy 1.0 REQUIRED)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  # AVX-512, AVX2, NEON and one fallback: each further target would only add build time and size.
  target_compile_definitions(${target} PRIVATE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
  file(GLOB kernels CONFIGURE_DEPENDS ${folder}/*.cpp)
  # Highway compiles these once per instruction set by having each include itself.
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # Otherwise an inner loop's speed moves by a tenth with wherever the linker puts it.
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -falign-loops=64)
endfunction()

# Defines heed::LIBRARY from the current folder's src/ and include/, plus any further sources.
function(heed_add_library library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(heed_${library} STATIC ${sources} ${ARGN})
  add_library(heed::${library} ALIAS heed_${library})
  heed_configure(heed_${library})
  set_target_properties(heed_${library} PROPERTIES EXPORT_NAME ${library} POSITION_INDEPENDENT_CODE ON)
  target_compile_options(heed_${library} PRIVATE -fno-semantic-interposition)
  target_include_directories(heed_${library}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()
