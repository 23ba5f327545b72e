// Every exchange between the ranks starts with a round in which each says how it stands. A rank
// that fails or ends says so in the round that the others are waiting in, so none waits for ever.
#include <heed/core/runtime.h>
#include <heed/optim/errors.h>
#include <heed/optim/ranks.h>
#include <pthread.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <utility>

#include "core/kernels/machine_limits.h"
#include "optim/src/ranks/transport.h"

namespace heed::detail {
namespace {

enum class Standing : char { working, ended, failed, diverged, interrupted };

// The same for all processes on one machine that have the same affinity mask.
std::string cpu_place() {
  utsname machine{};
  uname(&machine);
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return machine.nodename + std::string(reinterpret_cast<const char*>(&allowed), sizeof allowed);
}

class Team {
 public:
  Team() {
    const std::vector<std::string> places = transport.gather(cpu_place());
    const auto sharers = static_cast<int>(std::ranges::count(places, places[transport.rank()]));
    if (threads() == kernels::available_cpus()) set_threads(std::max(1, threads() / sharers));
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  // Throws if any rank has stopped working.
  std::vector<std::string> gather(std::string_view bytes) {
    std::vector<std::string> all = announce(Standing::working, bytes);
    all_know_of_failure = true;
    if (ended_rank_ >= 0) throw Error("rank {} has ended, while others still need it", ended_rank_);
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      const auto standing = static_cast<Standing>(all[rank].back());
      all[rank].pop_back();
      if (standing == Standing::interrupted) throw optim::Interrupted();
      if (standing == Standing::diverged) throw optim::Diverged("{}", all[rank]);
      if (standing == Standing::failed) throw Error("rank {}: {}", rank, all[rank]);
    }
    all_know_of_failure = false;
    return all;
  }

  // For use while an exception is being handled.
  void share_failure() {
    if (std::exchange(all_know_of_failure, true)) return;
    try {
      throw;
    } catch (const optim::Interrupted&) {
      announce(Standing::interrupted, {});
    } catch (const optim::Diverged& error) {
      announce(Standing::diverged, error.what());
    } catch (const std::exception& error) {
      announce(Standing::failed, error.what());
    } catch (...) {
      announce(Standing::failed, "an exception of an unknown kind");
    }
  }

  bool all_know_of_failure = false;

 private:
  void leave() noexcept {
    try {
      announce(Standing::ended, {});
    } catch (const std::exception&) {
      // Every rank meets the same error in that round, so the others have stopped too.
    }
  }

  // Each rank's bytes, and then its standing. Once one has ended, there are no more rounds.
  std::vector<std::string> announce(Standing standing, std::string_view bytes) {
    if (ended_rank_ >= 0) return {};
    std::vector<std::string> all =
        transport.gather(std::string(bytes) + static_cast<char>(standing));
    for (int rank = 0; rank < std::ssize(all) && ended_rank_ < 0; ++rank) {
      if (static_cast<Standing>(all[rank].back()) == Standing::ended) ended_rank_ = rank;
    }
    return all;
  }

  int ended_rank_ = -1;

 public:
  const Transport transport{[this] { leave(); }};  // Last, so that the rest outlives it.
};

// Null for a process that works alone. The first call decides.
Team* team(bool may_join = true) {
  static std::unique_ptr<Team> joined = [&]() -> std::unique_ptr<Team> {
    if (!may_join || !Transport::is_called_for()) return nullptr;
    // A child of `fork` is no rank. It works alone, and must not speak for its parent as it exits.
    pthread_atfork(nullptr, nullptr,
                   [] { [[maybe_unused]] static const Team* const parents = joined.release(); });
    return std::make_unique<Team>();
  }();
  return joined && joined->transport.count() > 1 ? joined.get() : nullptr;
}

}  // namespace

const Transport& transport() { return team()->transport; }

}  // namespace heed::detail

namespace heed::optim {

using detail::team;

int this_rank() { return team() != nullptr ? team()->transport.rank() : 0; }
int rank_count() { return team() != nullptr ? team()->transport.count() : 1; }

void work_alone() {
  if (team(false) != nullptr) throw Error("work_alone: this process has already joined the others");
}

std::vector<std::string> gather_from_ranks(std::string_view bytes) {
  return team() != nullptr ? team()->gather(bytes) : std::vector{std::string(bytes)};
}

void together(const std::function<void()>& work) {
  if (team() == nullptr) return work();
  team()->all_know_of_failure = false;
  try {
    work();
    team()->gather({});
  } catch (...) {
    team()->share_failure();
    throw;
  }
}

}  // namespace heed::optim
