// Prints one JSON line per workload: milliseconds per step, the step's GFLOP and the process's peak
// memory. Name one workload per process to read its memory.
#include <fmt/format.h>
#include <heed/core/profile.h>
#include <heed/core/runtime.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <map>
#include <optional>

#include "bench/workloads.h"

namespace heed::bench {
namespace {

double milliseconds_per_step(const Step& step, double seconds) {
  for (int warm_up = 0; warm_up < 3; ++warm_up) step.run();
  std::vector<double> times;
  for (double total = 0; times.size() < 5 || total < seconds; total += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    step.run();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return 1e3 * times[step.is_ceiling ? 0 : times.size() / 2];
}

long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

void report(const Workload& workload, double seconds, bool profiles) {
  const Step step = workload.prepare();
  std::optional<Profile> profile;
  if (profiles) profile.emplace();
  const double milliseconds = milliseconds_per_step(step, seconds);
  if (profile) fmt::print(stderr, "{}\n", *profile);
  fmt::print("{{\"name\": \"{}\", \"ms\": {:.4f}, \"gflop\": {:.3f}, \"peak_mb\": {}}}\n",
             workload.name, milliseconds, step.gflop, peak_megabytes());
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  std::map<std::string, Workload> workloads;
  std::vector<std::string> all;
  for (const auto& list : {model_workloads(), decoder_workloads(), language_workloads(),
                           image_workloads(), derivative_workloads(), kernel_workloads()}) {
    for (const Workload& workload : list) {
      workloads[workload.name] = workload;
      all.push_back(workload.name);
    }
  }

  CLI::App app("Times heed's workloads.", "heed-bench");
  std::vector<std::string> names = all;
  int thread_count = threads();
  std::optional<double> seconds;
  const std::map<std::string, std::vector<Workload> (*)()> sets{{"ops", op_cases},
                                                                {"other_ops", other_op_cases}};
  for (const auto& set : sets) all.push_back(set.first);
  app.add_option("WORKLOAD", names, "By default, all but the two sets of plain ops")
      ->check(CLI::IsMember(all));
  std::string only;
  app.add_option("--only", only, "Only the cases whose names contain this");
  app.add_option("--threads", thread_count, "By default, every available CPU")
      ->check(CLI::Range(1, 1024));
  app.add_option("--seconds", seconds, "How long to time each for [3, or 0.1 for a plain op]")
      ->check(CLI::Range(0.0, 3600.0));
  bool profiles = false;
  app.add_flag("--profile", profiles, "Also print each op's time, on standard error");
  app.add_flag("--json")->description("The output is JSON either way");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  set_threads(thread_count);
  for (const std::string& name : names) {
    const bool is_set = sets.contains(name);
    for (const Workload& workload : is_set ? sets.at(name)() : std::vector{workloads.at(name)}) {
      if (workload.name.find(only) != std::string::npos)
        report(workload, seconds.value_or(is_set ? 0.1 : 3), profiles);
    }
  }
  return 0;
}

}  // namespace
}  // namespace heed::bench

int main(int argc, char** argv) {
  try {
    return heed::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heed-bench: %s\n", error.what());
    return 1;
  }
}
