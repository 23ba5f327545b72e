#include "optim/src/ranks/launcher.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <optional>

namespace heed::detail {
namespace {

// Slurm numbers its own steps from here, among them a batch script and salloc's shell.
constexpr long long first_special_step = 0xfffffff0;

std::optional<long long> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  return std::atoll(text);
}

// `srun -n 4 --pty bash` is a step of four tasks, but what is typed into its shell runs once.
bool is_in_slurms_terminal() {
  return number_in("SLURM_PTY_PORT") && number_in("SLURM_PROCID") == 0 &&
         number_in("SLURM_TASK_PID") != getpid() && std::ifstream("/dev/tty").is_open();
}

// SLURM_NTASKS will not do: sbatch sets it, and SLURM_PROCID too, for a script that runs once.
int slurm_step_tasks() {
  const long long step = number_in("SLURM_STEP_ID").value_or(0);
  if (step < 0 || step >= first_special_step) return 1;
  return static_cast<int>(number_in("SLURM_STEP_NUM_TASKS").value_or(1));
}

}  // namespace

Launch find_launch() {
  // Open MPI's mpirun comes first, since inside an allocation it starts its daemons with srun.
  if (const auto count = number_in("OMPI_COMM_WORLD_SIZE"))
    return {"mpirun", static_cast<int>(*count)};
  const int tasks = slurm_step_tasks();
  if (tasks > 1 && is_in_slurms_terminal()) return {};
  // MPICH's mpirun, or srun --mpi=pmi2.
  if (const auto count = number_in("PMI_SIZE"))
    return {tasks == *count ? "srun" : "mpirun", static_cast<int>(*count)};
  return {"srun", tasks, number_in("PMIX_RANK") || number_in("PMI_RANK")};
}

}  // namespace heed::detail
