// What was read, and what will be trained on it. Each text is a few lines, safe for a terminal.
#pragma once

#include <heed/models/text_classifier.h>

#include "splits.h"

namespace heed::cli {

enum class Examples { labelled, pairs };

std::string read_reports_text(const std::vector<datasets::ReadReport>& reports,
                              Examples kind = Examples::labelled);
std::string splits_text(const Divided<datasets::TextSplits>& data);
std::string plan_text(const models::TrainingPlan& plan);
std::string pairs_plan_text(const models::TrainingPlan& plan);

Json read_reports_json(const std::vector<datasets::ReadReport>& reports, Examples kind);

}  // namespace heed::cli
