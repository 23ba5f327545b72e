#pragma once

#include "pair_stages.h"

namespace heed::cli {

// report.html: a run's figures, learning curves, outputs, one alignment and settings.
void write_report(const std::filesystem::path& folder, const models::Translator& translator,
                  const PairData& data, const TranslatorScores& scores, const Arguments& arguments);

}  // namespace heed::cli
