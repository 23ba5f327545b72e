// Long work without the GIL, which Python can still follow and interrupt.
#pragma once

#include <heed/optim/errors.h>

#include <atomic>
#include <chrono>

#include "python/binding/conversions.h"
#include "python/binding/gil.h"

namespace heed::python {

// Taking the GIL can mean waiting 5 ms for another thread, so frequent events are thinned.
class Throttle {
 public:
  bool is_due() {
    const Clock::time_point now = Clock::now();
    if (now < next_.load()) return false;
    next_ = now + std::chrono::milliseconds(100);
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  std::atomic<Clock::time_point> next_ = Clock::time_point::min();
};

// Passes a job's events to a `heed._progress.Narrator`. An exception from that, or from a signal's
// handler, waits while the job stops in good order, with any checkpoint written.
class Listener {
 public:
  explicit Listener(nb::handle narrator) : narrator_(narrator) {}

  // Calls `work(observer)` without the GIL.
  template <class Work>
  auto run(const Work& work) {
    try {
      auto result = without_gil([&] { return work(observer()); });
      if (!has_raised_) return result;
    } catch (const Error&) {
      if (!has_raised_) throw;
    }
    std::rethrow_exception(raised_);
  }

 private:
  models::Observer observer() {
    const auto tell = [this](const char* method) {
      return [this, method](const std::string& line) {
        in_python([&] { narrator_.attr(method)(to_python(line)); });
      };
    };
    const auto show = [this](const models::Progress& now) {
      if (!progress_.is_due()) return;
      in_python([&] {
        narrator_.attr("progress")(now.stage, now.unit, now.done, now.total, now.detail);
      });
    };
    const auto should_interrupt = [this] {
      if (signals_.is_due()) {
        in_python([] {
          if (PyErr_CheckSignals() != 0) throw nb::python_error();
        });
      }
      return has_raised_.load();
    };
    return {tell("note"), tell("warn"), show, should_interrupt};
  }

  template <class Call>
  void in_python(const Call& call) {
    with_gil([&] {
      try {
        call();
      } catch (const nb::python_error&) {
        if (!has_raised_.exchange(true)) raised_ = std::current_exception();
      }
    });
  }

  nb::handle narrator_;
  Throttle progress_, signals_;
  std::atomic<bool> has_raised_ = false;
  std::exception_ptr raised_;
};

}  // namespace heed::python
