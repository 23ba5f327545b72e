#include "optim/src/ranks/launcher.h"

#include <list>

#include "tests/support/numbers.h"

namespace {

detail::Launch launch_with(const Metadata& variables) {
  std::list<ScopedEnvironment> environment;
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_RANK", "PMIX_RANK", "SLURM_NTASKS", "SLURM_PROCID",
        "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", "SLURM_PTY_PORT"}) {
    environment.emplace_back(
        name, variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt);
  }
  return detail::find_launch();
}

}  // namespace

TEST_CASE("The tasks of a Slurm step are ranks", "[launcher]") {
  Metadata step{{"SLURM_NTASKS", "8"},
                {"SLURM_PROCID", "1"},
                {"SLURM_STEP_ID", "0"},
                {"SLURM_STEP_NUM_TASKS", "4"}};
  CHECK(launch_with(step).processes == 4);
  CHECK_FALSE(launch_with(step).can_connect);
  Metadata plug_in =
      GENERATE(Metadata{{"PMIX_RANK", "1"}}, Metadata{{"PMI_RANK", "1"}, {"PMI_SIZE", "4"}});
  step.merge(plug_in);
  CHECK(launch_with(step).processes == 4);
  CHECK(launch_with(step).can_connect);
  step["OMPI_COMM_WORLD_SIZE"] = "2";  // mpirun, whose daemons are the step.
  CHECK(launch_with(step).processes == 2);
}

TEST_CASE("A batch script, an interactive step and a step of one task work alone", "[launcher]") {
  CHECK(launch_with({}).processes == 1);
  CHECK(launch_with({{"SLURM_NTASKS", "8"}, {"SLURM_PROCID", "0"}}).processes == 1);
  CHECK(launch_with({{"SLURM_STEP_ID", "4294967290"}, {"SLURM_STEP_NUM_TASKS", "8"}}).processes ==
        1);
  CHECK(launch_with({{"SLURM_NTASKS", "8"}, {"SLURM_STEP_NUM_TASKS", "1"}, {"PMIX_RANK", "0"}})
            .processes == 1);
}
