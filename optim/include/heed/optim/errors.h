// The exceptions that end a training early.
#pragma once

#include <heed/core/error.h>

namespace heed::optim {

/// The loss or the weights have left the finite numbers.
class Diverged : public Error {
 public:
  using Error::Error;
};

/// `should_interrupt` has said yes, and any checkpoint has been written. An `evaluate` callback may
/// throw this to the same effect.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

}  // namespace heed::optim
