#include "result_json.h"

#include "data_summary.h"
#include "interrupt.h"
#include "progress.h"
#include "warnings.h"

namespace heed::cli {

Json result_json(const std::string& model, const SplitSizes& sizes,
                 const std::vector<datasets::ReadReport>& read_reports, Json test) {
  return {{"model", model},
          {"examples",
           {{"train", sizes.train}, {"validation", sizes.validation}, {"test", sizes.test}}},
          {"left_out", sizes.left_out},
          {"seconds", rounded(seconds_since_start())},
          {"read_reports",
           read_reports_json(read_reports, models::model_info(model).task == models::text_task
                                               ? Examples::labelled
                                               : Examples::pairs)},
          {"test", std::move(test)},
          {"warnings", warnings()}};
}

Json with_training(Json result, const models::TrainingReport& report) {
  const Index best = report.history.best_epoch;
  result.update({{"train_tokens", report.tokens},
                 {"train_seconds", rounded(report.seconds)},
                 {"parameters", report.plan.parameters},
                 {"settings", report.plan.settings},
                 {"best_epoch", best},
                 {"validation", Json(best == 0 ? optim::Metrics()
                                               : report.history.epochs[best - 1].validation)}});
  return result;
}

}  // namespace heed::cli
