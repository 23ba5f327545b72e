// Statistics that several tasks score by. Lists must be finite, and not empty.
#pragma once

#include <heed/models/evaluation.h>

#include <vector>

namespace heed::models {

// 0 if `whole` is.
double share_of(double part, Index whole);
// From its counts.
void fill_precision_recall_f1(ClassMetrics& metrics);

double mean_of(const std::vector<double>& values);
double covariance_of(const std::vector<double>& x, const std::vector<double>& y);
bool is_constant(const std::vector<double>& values);
// Ties share their mean rank.
std::vector<double> ranks_of(std::vector<double> values);

// Both are 0 if either side is constant.
double pearson_correlation(const std::vector<double>& x, const std::vector<double>& y);
double spearman_correlation(const std::vector<double>& x, const std::vector<double>& y);

}  // namespace heed::models
