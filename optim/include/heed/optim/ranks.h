// Data-parallel training with MPI, on the processes (ranks) that `mpirun` or `srun` starts. Without
// those there is one rank, and all of this still works.
//
//     optim::fit(parameters, adam, loader, loss, {.epochs = 10});
//     if (optim::this_rank() == 0) parameters.save("model.safetensors");
//
// `fit` and the pipelines need none of these calls from you. `gather_from_ranks`, `sum_gradients`
// and `together` are collective: every rank must call them, in the same order and from one thread
// at a time.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::optim {

/// From 0. The first call of this or `rank_count` joins the other ranks, and belongs on the main
/// thread. Ranks that have the same CPUs then divide the default number of threads among them.
int this_rank();
int rank_count();

/// Makes this process rank 0 of 1, whatever started it. It must come before any other use of ranks.
void work_alone();

/// Whether this build can use MPI.
bool has_mpi();

/// Each rank's `bytes`, in the ranks' order.
std::vector<std::string> gather_from_ranks(std::string_view bytes);

/// Gives each parameter the sum of the ranks' gradients. A rank may have none. Of a row-sparse
/// gradient, only the rows that some rank has are sent.
void sum_gradients(const NamedTensors& parameters);

/// Runs `work`. If it throws on any rank, this throws on all, so that none is left waiting.
void together(const std::function<void()>& work);

}  // namespace heed::optim
