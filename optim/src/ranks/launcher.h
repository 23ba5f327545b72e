// What the environment says of how this process was started.
#pragma once

namespace heed::detail {

struct Launch {
  const char* launcher = "mpirun";
  int processes = 1;
  // False for `srun` with no MPI plug-in, whose tasks have no way to find each other.
  bool can_connect = true;
};

Launch find_launch();

}  // namespace heed::detail
