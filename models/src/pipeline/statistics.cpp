#include "models/src/pipeline/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::models {

double share_of(double part, Index whole) {
  return whole == 0 ? 0 : part / static_cast<double>(whole);
}

void fill_precision_recall_f1(ClassMetrics& metrics) {
  const auto correct = static_cast<double>(metrics.correct);
  metrics.precision = share_of(correct, metrics.predicted);
  metrics.recall = share_of(correct, metrics.examples);
  metrics.f1 = share_of(2 * correct, metrics.predicted + metrics.examples);
}

std::vector<double> ranks_of(std::vector<double> values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
    value = static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) / 2;
  }
  return values;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double covariance_of(const std::vector<double>& x, const std::vector<double>& y) {
  const double x_mean = mean_of(x), y_mean = mean_of(y);
  double total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) total += (x[i] - x_mean) * (y[i] - y_mean);
  return total / static_cast<double>(x.size());
}

bool is_constant(const std::vector<double>& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

double pearson_correlation(const std::vector<double>& x, const std::vector<double>& y) {
  if (is_constant(x) || is_constant(y)) return 0;
  return covariance_of(x, y) / std::sqrt(covariance_of(x, x) * covariance_of(y, y));
}

double spearman_correlation(const std::vector<double>& x, const std::vector<double>& y) {
  return pearson_correlation(ranks_of(x), ranks_of(y));
}

}  // namespace heed::models
