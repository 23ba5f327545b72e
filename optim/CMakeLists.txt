find_package(nlohmann_json 3.11 REQUIRED)

heed_add_library(optim)
target_link_libraries(heed_optim
  PUBLIC heed::nn
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# heed calls only MPI's C functions.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  set(HEED_HAS_MPI ON PARENT_SCOPE)
  target_compile_definitions(heed_optim PRIVATE HEED_HAS_MPI)
  target_link_libraries(heed_optim PRIVATE MPI::MPI_CXX)
else()
  message(STATUS "heed: training with mpirun is off; it needs libopenmpi-dev")
endif()
