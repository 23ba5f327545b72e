// An architecture is its settings, as typed fields whose first values are the defaults, and what it
// does with them. This is the part that every task's have.
#pragma once

#include <heed/models/train_options.h>

#include <memory>
#include <set>

#include "models/src/pipeline/settings.h"

namespace heed::models {

enum class OptimizerKind { adam, adamw, sgd, rmsprop, adadelta };

class Architecture {
 public:
  virtual ~Architecture() = default;
  virtual std::unique_ptr<Architecture> clone() const = 0;

  // Adds its own settings, and then those of its base class.
  virtual void declare(SettingList& list);
  // Throws a SettingError for settings that cannot work together,
  virtual void check() const {}
  // or with these options.
  virtual void check_with(const TrainOptions& /*options*/) const { check(); }
  // Sizes that train in well under a minute.
  virtual void use_demo_sizes() = 0;
  virtual bool takes_demo_sizes() const { return true; }

  SettingList list() const;
  Settings settings() const;
  // Takes a user's choices. An unknown name or a bad value is a SettingError.
  void choose(const Settings& choices);
  const std::set<std::string>& chosen() const { return chosen_; }
  bool is_chosen(const auto& field) const { return chosen_.contains(name_of(&field)); }
  // A change to a part that the model lacks would otherwise pass for an experiment.
  void check_choices_count(const Architecture& by_default) const;
  // Takes a saved model's settings, in which today's defaults play no part.
  void restore(Settings stored);
  // Takes those of a checkpoint's `identity` that are its settings, and tells whether any were.
  bool take_known(const Metadata& identity);
  // Takes those of `earlier` that were not chosen, and are `pinned` or do not adapt to the data.
  void inherit(const Architecture& earlier, const std::set<std::string>& pinned,
               const std::filesystem::path& folder);
  // Those that a checkpoint must share with its run.
  Settings identity() const;

  // Checks values that the data or a published model gave as if a user had typed them. All count as
  // chosen from then on.
  void settle();
  // Replaces "auto" in `epochs` and `batch_size`.
  void adapt_to_size(Index examples, double epoch_scale);

  std::string name;
  Auto<Index> epochs, batch_size;
  OptimizerKind optimizer = OptimizerKind::adam;
  double lr = 1e-3;
  double weight_decay = 0;
  double clip = 1;
  Index warm_up = 50;
  Index fewest_epochs = 1;

 protected:
  std::string name_of(const void* field) const;

 private:
  std::set<std::string> chosen_;
};

// `architecture`, which must be a Kind.
template <class Kind>
std::unique_ptr<Kind> as(std::unique_ptr<Architecture> architecture) {
  return std::unique_ptr<Kind>(static_cast<Kind*>(architecture.release()));
}

// A SettingError unless `heads` divides the setting `name`, which is `width`.
void check_heads_divide(Index heads, const char* name, Index width);

// A line in a task's list of architectures.
struct BundledModel {
  std::unique_ptr<Architecture> make() const {
    std::unique_ptr<Architecture> architecture = with_defaults();
    architecture->name = name;
    return architecture;
  }

  std::string name;
  std::string description;
  std::unique_ptr<Architecture> (*with_defaults)();
  std::vector<std::string> extra_files = {};  // In its folder, beside those of every model.
};

template <class Kind>
std::unique_ptr<Architecture> defaults_of() {
  struct Cloneable final : Kind {
    std::unique_ptr<Architecture> clone() const override {
      return std::make_unique<Cloneable>(*this);
    }
  };
  return std::make_unique<Cloneable>();
}

}  // namespace heed::models
