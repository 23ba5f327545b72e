#include "optim/src/ranks/transport.h"

#include <heed/optim/ranks.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "core/internal/tensor_access.h"
#include "optim/src/ranks/launcher.h"

#ifdef HEED_HAS_MPI
#include <mpi.h>
#endif

namespace heed::detail {

#ifdef HEED_HAS_MPI

namespace {

MPI_Datatype mpi_float_type(DType dtype) {
  switch (dtype) {
    case DType::f32: return MPI_FLOAT;
    case DType::f64: return MPI_DOUBLE;
    case DType::i64:
    case DType::boolean: break;
  }
  throw_wrong_dtype(dtype, "f32 or f64");
}

bool mpi_says(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

void check_may_call() {
  if (!Transport::is_open())
    throw Error("this program has already ended MPI; call optim::work_alone first");
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_SERIALIZED && !mpi_says(MPI_Is_thread_main))
    throw Error("MPI was started without MPI_THREAD_SERIALIZED, so only its own thread may train");
}

int call_at_end(MPI_Comm, int, void* at_end, void*) {
  (*static_cast<std::function<void()>*>(at_end))();
  return MPI_SUCCESS;
}

// MPI counts in ints.
template <class Send>
void in_pieces(const Tensor& values, const Send& send) {
  constexpr Index largest_piece = 1 << 30;
  const Index size = values.numel() * element_size(values.dtype());
  for (Index done = 0; done < size; done += largest_piece)
    send(elements<std::byte>(values) + done,
         static_cast<int>(std::min(largest_piece, size - done)));
}

}  // namespace

bool Transport::is_called_for() { return find_launch().processes > 1 || mpi_says(MPI_Initialized); }
bool Transport::is_open() { return !mpi_says(MPI_Finalized); }

Transport::Transport(std::function<void()> at_end)
    : at_end_(std::move(at_end)), started_mpi_(!mpi_says(MPI_Initialized)) {
  const Launch launch = find_launch();
  if (started_mpi_ && !launch.can_connect) {
    throw Error(
        "srun started {} tasks with no way to find each other; use srun --mpi=pmix or mpirun, or "
        "for independent runs, start each with its own srun --ntasks=1",
        launch.processes);
  }
  int provided = 0;
  if (started_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  check_may_call();
  MPI_Comm own = MPI_COMM_NULL;  // Keeps heed's messages apart from the program's.
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(own, &rank_);
  MPI_Comm_size(own, &count_);
  communicator_ = MPI_Comm_c2f(own);
  if (count_ == 1 && launch.processes > 1) {
    throw Error(
        "{} started {} processes, but they cannot find each other; use the mpirun of the MPI "
        "that heed was built with, or an srun --mpi plug-in that it supports",
        launch.launcher, launch.processes);
  }
  // MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while messages still pass.
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call_at_end, &end_attribute_, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, end_attribute_, &at_end_);
}

Transport::~Transport() {
  if (!is_open()) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, end_attribute_);
  if (started_mpi_) MPI_Finalize();
}

std::vector<std::string> Transport::gather(std::string_view bytes) const {
  check_may_call();
  MPI_Comm all = MPI_Comm_f2c(communicator_);
  const Index size = std::ssize(bytes);
  std::vector<Index> sizes(count_);
  MPI_Allgather(&size, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, all);
  std::vector<int> counts(sizes.begin(), sizes.end()), starts(count_);
  Index total = 0;
  for (int rank = 0; rank < count_; total += sizes[rank++]) starts[rank] = static_cast<int>(total);
  if (total > INT_MAX) throw Error("the ranks can gather 2 GB at once, not {} bytes", total);

  std::string joined(total, '\0');
  MPI_Allgatherv(bytes.data(), counts[rank_], MPI_BYTE, joined.data(), counts.data(), starts.data(),
                 MPI_BYTE, all);
  std::vector<std::string> parts(count_);
  for (int rank = 0; rank < count_; ++rank) parts[rank] = joined.substr(starts[rank], counts[rank]);
  return parts;
}

void Transport::sum(const Tensor& values) const {
  in_pieces(values, [&](std::byte* first, int size) {
    MPI_Allreduce(MPI_IN_PLACE, first, size / static_cast<int>(element_size(values.dtype())),
                  mpi_float_type(values.dtype()), MPI_SUM, MPI_Comm_f2c(communicator_));
  });
}

void Transport::copy_from_first(const Tensor& values) const {
  in_pieces(values, [&](std::byte* first, int size) {
    MPI_Bcast(first, size, MPI_BYTE, 0, MPI_Comm_f2c(communicator_));
  });
}

#else

bool Transport::is_called_for() { return find_launch().processes > 1; }
bool Transport::is_open() { return false; }

Transport::Transport(std::function<void()> at_end) : at_end_(std::move(at_end)) {
  const Launch launch = find_launch();
  throw Error(
      "{} started {} processes, but this build has no MPI; install libopenmpi-dev, and build heed "
      "again",
      launch.launcher, launch.processes);
}

// With no Transport, nothing calls these.
Transport::~Transport() = default;
std::vector<std::string> Transport::gather(std::string_view /*bytes*/) const { std::abort(); }
void Transport::sum(const Tensor& /*values*/) const { std::abort(); }
void Transport::copy_from_first(const Tensor& /*values*/) const { std::abort(); }

#endif

}  // namespace heed::detail

bool heed::optim::has_mpi() {
#ifdef HEED_HAS_MPI
  return true;
#else
  return false;
#endif
}
