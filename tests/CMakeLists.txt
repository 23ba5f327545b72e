find_package(Catch2 REQUIRED)

add_library(heed_test_main OBJECT support/main.cpp)
heed_configure(heed_test_main)
target_compile_options(heed_test_main PRIVATE -O0)
target_link_libraries(heed_test_main PUBLIC Catch2::Catch2)

# Builds every test in FOLDERS as one program, linked with LIBRARIES.
function(heed_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(test_${name} ${sources})
  heed_configure(test_${name})
  # Assertions compile slowly when optimised, and the time is spent inside the library anyway.
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(test_${name} PRIVATE HEED_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE heed_test_main ${arg_LIBRARIES})
endfunction()

# Builds SOURCE, which has a main of its own, with any further arguments as its libraries.
function(heed_add_test_program name source)
  add_executable(${name} ${source})
  heed_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE HEED_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# Runs COMMAND, offline and with any further ENVIRONMENT.
function(heed_run_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "HEED_OFFLINE=1;${arg_ENVIRONMENT}")
endfunction()

file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp)
add_library(heed_test_cases OBJECT ${cases})
heed_configure(heed_test_cases)
target_compile_options(heed_test_cases PRIVATE -O0)
target_include_directories(heed_test_cases PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(heed_test_cases PUBLIC heed::heed)

heed_add_tests(framework FOLDERS core autograd nn optim layout LIBRARIES heed_test_cases)
if(NOT HEED_BUILD_MODELS)  # These take their batches from the loaders.
  set_source_files_properties(optim/checkpoint_test.cpp optim/ranks_test.cpp
                              PROPERTIES HEADER_FILE_ONLY ON)
endif()
add_custom_target(tested_programs DEPENDS test_framework)  # All that ctest runs.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(instruction_sets neon portable)
else()
  set(instruction_sets avx512 avx2 portable)
endif()
foreach(set IN LISTS instruction_sets)
  foreach(engine packed openblas)
    heed_run_test(framework-${set}-${engine} COMMAND test_framework
                  ENVIRONMENT HEED_ISA=${set} HEED_GEMM=${engine})
  endforeach()
endforeach()

if(HEED_WITH_MPI AND HEED_BUILD_MODELS)
  foreach(count 2 3)
    heed_run_test(ranks-${count} ENVIRONMENT HEED_TEST_RANKS=${count} COMMAND
                  ${CMAKE_CURRENT_SOURCE_DIR}/support/mpirun -n ${count} $<TARGET_FILE:test_framework> [ranks])
  endforeach()
endif()

if(HEED_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  heed_add_test_program(mpi_host mpi/host_program.cpp heed::optim MPI::MPI_CXX)
  heed_run_test(mpi-host COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/mpirun -n 2 $<TARGET_FILE:mpi_host>)
  add_dependencies(tested_programs mpi_host)
endif()

heed_run_test(frozen-files COMMAND sha256sum --check --quiet frozen/SHA256SUMS)
set_tests_properties(frozen-files PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

get_directory_property(examples DIRECTORY ../examples DEFINITION examples)
list(REMOVE_ITEM examples from_pytorch serve train_imdb)  # These need files.
foreach(example IN LISTS examples)
  heed_run_test(example-${example} COMMAND example_${example})
  add_dependencies(tested_programs example_${example})
endforeach()

heed_add_test_program(pytorch_dump "pytorch/dump.cpp;pytorch/dump_optimizers.cpp" heed_test_cases)
heed_add_test_program(resnet_dump pytorch/resnet_dump.cpp heed::heed)
heed_add_test_program(optimizer_state upgrade/optimizer_state.cpp heed::heed)

if(HEED_BUILD_MODELS)
  # These tests write their own archives, and check the tokeniser against plain ICU.
  find_package(ICU REQUIRED COMPONENTS uc)
  find_package(LibArchive REQUIRED)
  heed_add_tests(datasets FOLDERS datasets/* LIBRARIES heed::datasets ICU::uc LibArchive::LibArchive)
  if(HEED_WITH_AUDIO)
    find_package(LibSndFile REQUIRED)
    target_compile_definitions(test_datasets PRIVATE HEED_HAS_AUDIO)
    target_link_libraries(test_datasets PRIVATE LibSndFile::LibSndFile)
  endif()
  foreach(part WORKBOOKS PARQUET)
    target_compile_definitions(test_datasets PRIVATE $<$<BOOL:${HEED_WITH_${part}}>:HEED_HAS_${part}>)
  endforeach()
  heed_run_test(datasets COMMAND test_datasets)

  heed_add_test_program(bert_dump pytorch/published/bert_dump.cpp heed::models)
  heed_add_test_program(language_dump pytorch/published/language_dump.cpp heed::models)

  find_package(nlohmann_json REQUIRED)
  heed_add_test_program(tokens_dump pytorch/published/tokens_dump.cpp "heed::datasets;nlohmann_json::nlohmann_json")
  add_custom_target(published_dumps DEPENDS heed_cli bert_dump language_dump tokens_dump)
  heed_add_tests(models FOLDERS models models/* cli frozen fuzz
                 LIBRARIES heed::heed nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:heed_server>)
  target_compile_definitions(test_models PRIVATE HEED_PROGRAM="$<TARGET_FILE:heed_cli>")
  add_dependencies(test_models heed_cli)
  heed_run_test(models COMMAND test_models)
  add_dependencies(tested_programs test_datasets test_models)
  set_tests_properties(models PROPERTIES COST 1)  # The longest, so it starts first.

  foreach(part framework pipelines)
    heed_add_test_program(frozen_${part} frozen/programs/${part}_1_0.cpp heed::heed)
    heed_run_test(frozen-${part} COMMAND frozen_${part})
    add_dependencies(tested_programs frozen_${part})
  endforeach()
  add_subdirectory(docs)

  if(HEED_SANITIZE MATCHES fuzzer-no-link)
    heed_add_test_program(fuzz "fuzz/libfuzzer/main.cpp;fuzz/requests.cpp;fuzz/targets.cpp"
                          heed::heed nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:heed_server>)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  endif()
endif()
