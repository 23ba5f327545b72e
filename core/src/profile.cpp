#include <algorithm>

#include "core/kernels/profiler.h"

namespace heed {
namespace kernels {

Profiler::Profiler() {
  if (is_counting_.exchange(true)) throw Error("Profile: there can be only one at a time");
  multiply_adds_ = 0;
  active_ = this;
}

Profiler::~Profiler() {
  active_ = nullptr;
  is_counting_ = false;
}

void Profiler::add(std::string_view name, bool backward, int calls) {
  auto& rows = backward ? backward_ : forward_;
  auto found = rows.find(name);
  if (found == rows.end())
    found = rows.emplace(name, ProfileRow{std::string(name), backward}).first;
  const auto now = std::chrono::steady_clock::now();
  ProfileRow& row = found->second;
  row.calls += calls;
  row.seconds += std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  row.gflop += 2e-9 * static_cast<double>(multiply_adds_.exchange(0));
}

std::vector<ProfileRow> Profiler::rows() const {
  std::vector<ProfileRow> all;
  for (const auto* rows : {&forward_, &backward_}) {
    for (const auto& [name, row] : *rows) all.push_back(row);
  }
  std::ranges::stable_sort(all, std::greater(), &ProfileRow::seconds);
  return all;
}

}  // namespace kernels

Profile::Profile() : profiler_(std::make_unique<kernels::Profiler>()) {}
Profile::~Profile() = default;

std::vector<ProfileRow> Profile::rows() const { return profiler_->rows(); }

std::string to_string(const Profile& profile) {
  const std::vector<ProfileRow> rows = profile.rows();
  ProfileRow total{"all"};
  for (const ProfileRow& row : rows) {
    total.calls += row.calls;
    total.seconds += row.seconds;
    total.gflop += row.gflop;
  }
  const auto line = [&](const ProfileRow& row) {
    return fmt::format("\n{:<30} {:>9} {:>9.3f} {:>5.1f}%{}",
                       row.name + (row.backward ? ", backward" : ""), row.calls, row.seconds,
                       total.seconds > 0 ? 100 * row.seconds / total.seconds : 0,
                       row.gflop > 0 ? fmt::format(" {:>8.1f}", row.gflop / row.seconds) : "");
  };
  std::string table =
      fmt::format("{:<30} {:>9} {:>9} {:>6} {:>8}", "Op", "Calls", "Seconds", "Share", "GFLOP/s");
  for (const ProfileRow& row : rows) {
    if (row.seconds >= total.seconds / 1000) table += line(row);
  }
  return table + line(total);
}

}  // namespace heed
