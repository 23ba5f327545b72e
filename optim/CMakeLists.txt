find_package(nlohmann_json 3.11 REQUIRED)

heed_add_library(optim)
heed_use_highway(heed_optim src/kernels)
target_link_libraries(heed_optim
  PUBLIC heed::nn
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# heed calls only MPI's C functions.
set(MPI_CXX_SKIP_MPICXX ON)
heed_optional_part(HEED_WITH_MPI "training with mpirun" ON libopenmpi-dev "MPI COMPONENTS CXX")
if(HEED_WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_compile_definitions(heed_optim PRIVATE HEED_HAS_MPI)
  target_link_libraries(heed_optim PRIVATE MPI::MPI_CXX)
endif()
