#include "chart.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace heed::cli {
namespace {

// The plotted area, in a picture of 464 by 280.
constexpr double plot_left = 48, plot_right = 452, plot_top = 32, plot_bottom = 240;
constexpr std::array series_colours{"#2f6fd0", "#d9630a"};

// 1, 2 or 5 times a power of ten, for about five ticks.
double tick_spacing(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  const double wanted = range / 5 / power;
  return power * (wanted > 5 ? 10 : wanted > 2 ? 5 : wanted > 1 ? 2 : 1);
}

}  // namespace

Html line_chart(const std::string& title, const std::vector<Series>& all, double epochs) {
  double low = INFINITY, high = -INFINITY;
  for (const Series& series : all) {
    for (const auto& point : series.points) {
      low = std::min(low, point.second);
      high = std::max(high, point.second);
    }
  }
  if (low > high) return {};
  const double spacing = tick_spacing(std::max(high - low, 0.01));
  const long first = std::lround(std::floor(low / spacing));
  const long last = std::max(first + 1, std::lround(std::ceil(high / spacing)));
  const auto x = [&](double epoch) { return std::lerp(plot_left, plot_right, epoch / epochs); };
  const auto y = [&](double value) {
    return std::lerp(
        plot_bottom, plot_top,
        (value / spacing - static_cast<double>(first)) / static_cast<double>(last - first));
  };

  Html svg = html(R"(<svg viewBox="0 0 464 280" role="img"><title>{0}</title>)"
                  R"(<text x="{1}" y="16" font-weight="bold">{0}</text>)"
                  R"(<text x="250" y="275" text-anchor="middle">epochs</text>)",
                  title, plot_left);
  for (long tick = first; tick <= last; ++tick) {
    const double value = static_cast<double>(tick) * spacing;
    svg += html(R"(<path d="M{} {:.1f}H{}" stroke="#e3e7ee"/>)"
                R"(<text x="42" y="{:.1f}" text-anchor="end">{:.6g}</text>)",
                plot_left, y(value), plot_right, y(value) + 4, value);
  }
  const long stride = std::max(1L, std::lround(tick_spacing(epochs)));
  for (long epoch = 0; epoch <= std::lround(epochs); epoch += stride) {
    svg += html(R"(<text x="{:.1f}" y="257" text-anchor="middle">{}</text>)",
                x(static_cast<double>(epoch)), epoch);
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].points.empty()) continue;
    const char* colour = series_colours.at(i);
    std::string line;
    for (const auto& [epoch, value] : all[i].points) {
      line += fmt::format("{:.1f},{:.1f} ", x(epoch), y(value));
      if (!all[i].dots) continue;
      svg += html(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"><title>{:.4g}</title></circle>)",
          x(epoch), y(value), colour, value);
    }
    svg += html(R"(<polyline points="{0}" fill="none" stroke="{1}" stroke-width="1.5"/>)"
                R"(<text x="{2}" y="16" style="fill:{1}">&#9679; {3}</text>)",
                line, colour, 300 + 75 * i, all[i].name);
  }
  return svg += html("</svg>\n");
}

}  // namespace heed::cli
