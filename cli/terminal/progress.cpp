#include "terminal/progress.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <chrono>

namespace heed::cli {
namespace {

constexpr double seconds_between_bars = 0.1;
constexpr double seconds_between_lines = 20;
constexpr int widest_bar = 24;

int terminal_columns() {
  winsize size{};
  return ioctl(fileno(stderr), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void ProgressBar::update(std::int64_t done, std::int64_t total, const std::string& detail) {
  const double now =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  if (!first_) {
    first_ = {now, done};
    shown_at_ = now;
  }
  if (now - shown_at_ < (terminal_ ? seconds_between_bars : seconds_between_lines)) return;
  shown_at_ = now;

  const double share =
      total > 0 ? std::min(1.0, static_cast<double>(done) / static_cast<double>(total)) : 0;
  const double rate = static_cast<double>(done - first_->done) / (now - first_->time);
  std::string status = total > 0 ? fmt::format("{:3.0f}%", 100 * share) : grouped(done);
  status += fmt::format("  {:.1f} {}/s", rate / unit_size_, unit_);
  if (rate > 0 && total >= done)
    status +=
        fmt::format("  {} left", heed::detail::duration(static_cast<double>(total - done) / rate));
  if (!detail.empty()) status += "  " + detail;
  if (!terminal_) return note("{} {}", label_, status);

  // A line that wrapped could not be redrawn.
  const int columns = terminal_columns() - 1;
  const int width =
      std::clamp(columns - static_cast<int>(label_.size() + status.size()) - 4, 0, widest_bar);
  const std::string bar(static_cast<std::size_t>(share * width), '#');
  const std::string line = fmt::format("{} [{:.<{}}] {}", label_, bar, width, status);
  write_message(fmt::format("\r{}\x1b[K", line.substr(0, columns)));
  on_screen_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(on_screen_, false)) write_message("\r\x1b[K");
}

}  // namespace heed::cli
