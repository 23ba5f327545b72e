// Statistics of lists of finite numbers, which must not be empty.
#pragma once

#include <vector>

namespace heed::models {

double mean_of(const std::vector<double>& values);
double covariance_of(const std::vector<double>& x, const std::vector<double>& y);
bool is_constant(const std::vector<double>& values);
// Ties share their mean rank.
std::vector<double> ranks_of(std::vector<double> values);

// Both are 0 if either side is constant.
double pearson_correlation(const std::vector<double>& x, const std::vector<double>& y);
double spearman_correlation(const std::vector<double>& x, const std::vector<double>& y);

}  // namespace heed::models
