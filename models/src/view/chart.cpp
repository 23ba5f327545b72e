// A line chart or a scatter plot, as SVG.
#include <algorithm>
#include <array>
#include <cmath>

#include "models/src/view/markup.h"

namespace heed::models::view {
namespace {

// The plotted area, in a picture of 464 by 280.
constexpr double plot_left = 48, plot_right = 452, plot_top = 32, plot_bottom = 240;
constexpr std::array series_colours{"#2f6fd0", "#d9630a"};

// About five ticks that cover some values, at 1, 2 or 5 times a power of ten.
struct Axis {
  Axis(const std::vector<double>& values, double its_start, double its_end)
      : start(its_start), end(its_end) {
    const auto [low, high] = std::ranges::minmax(values);
    const double range = high > low ? high - low : 0.01;
    const double power = std::pow(10, std::floor(std::log10(range / 5))),
                 wanted = range / 5 / power;
    const double spacing = power * (wanted > 5 ? 10 : wanted > 2 ? 5 : wanted > 1 ? 2 : 1);
    const double first = std::floor(low / spacing);
    for (int i = 0; i <= std::max(1.0, std::ceil(high / spacing) - first); ++i)
      ticks.push_back((first + i) * spacing);
  }

  double operator()(double value) const {
    return std::lerp(start, end, (value - ticks.front()) / (ticks.back() - ticks.front()));
  }

  double start, end;  // In the picture.
  std::vector<double> ticks;
};

}  // namespace

Html markup_of(const Chart& chart) {
  std::vector<double> xs, ys;
  for (const Series& series : chart.series) {
    for (const auto& [across, up] : series.points) {
      xs.push_back(across);
      ys.push_back(up);
    }
  }
  if (xs.empty()) return {};
  const Axis x(xs, plot_left, plot_right), y(ys, plot_bottom, plot_top);
  Html svg = html(R"(<svg viewBox="0 0 464 280" role="img"><title>{0}</title>)"
                  R"(<text x="{1}" y="16" font-weight="bold">{0}</text>)"
                  R"(<text x="250" y="275" text-anchor="middle">{2}</text>)",
                  chart.title, plot_left, chart.x_name);
  for (const double tick : y.ticks) {
    svg += html(R"(<path d="M{} {:.1f}H{}" stroke="#e3e7ee"/>)"
                R"(<text x="42" y="{:.1f}" text-anchor="end">{:.6g}</text>)",
                plot_left, y(tick), plot_right, y(tick) + 4, tick);
  }
  for (const double tick : x.ticks)
    svg += html(R"(<text x="{:.1f}" y="257" text-anchor="middle">{:.6g}</text>)", x(tick), tick);
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Series& series = chart.series[i];
    if (series.points.empty()) continue;
    const char* colour = series_colours.at(i);
    std::string line;
    for (const auto& [across, up] : series.points) {
      if (series.line) line += fmt::format("{:.1f},{:.1f} ", x(across), y(up));
      if (!series.dots) continue;
      svg += html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}" opacity="{}">)"
                  R"(<title>{:.4g}</title></circle>)",
                  x(across), y(up), colour, series.line ? 1 : 0.25, up);
    }
    svg += html(R"(<polyline points="{0}" fill="none" stroke="{1}" stroke-width="1.5"/>)"
                R"(<text x="{2}" y="16" style="fill:{1}">&#9679; {3}</text>)",
                line, colour, 300 + 75 * i, series.name);
  }
  return svg += html("</svg>\n");
}

}  // namespace heed::models::view
