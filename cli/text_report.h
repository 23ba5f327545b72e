#pragma once

#include "text_stages.h"

namespace heed::cli {

// report.html: a run's figures, learning curves, confusion matrix, worst mistakes and settings.
void write_report(const std::filesystem::path& folder, const models::TextClassifier& classifier,
                  const TextData& data, const ClassifierScores& scores, const Arguments& arguments);

}  // namespace heed::cli
