// Giving up the GIL and taking it again, in a way that a daemon thread survives.
#pragma once

#include <nanobind/nanobind.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <exception>

namespace heed::python {

inline std::atomic<int> calls_at_work = 0;  // Those without the GIL that are not waiting for it.
inline std::atomic<bool> python_has_ended = false;

// The process's exit destroys the library's static objects. So it first gives a daemon thread up
// to 10 seconds to end its call, or to stop at its next report of progress.
inline void wait_for_calls_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { calls_at_work = 0; });
  Py_AtExit([] {
    python_has_ended = true;
    for (int waited = 0; calls_at_work > 0 && waited < 10'000; ++waited) usleep(1000);
  });
}

// Before 3.14, a Python that is exiting ends any other thread that asks for the GIL by unwinding
// its stack, which aborts the process at the first destructor. Such a thread sleeps here instead.
template <class Call>
void sleep_if_ended(const Call& call) {
  try {
    call();
  } catch (...) {
    if (std::current_exception()) throw;  // That unwinding has no exception.
    while (true) pause();
  }
}

template <class Work>
auto without_gil(const Work& work) {
  struct Released {
    PyThreadState* state = nullptr;
    Released() {
      ++calls_at_work;
      state = PyEval_SaveThread();
    }
    ~Released() {
      --calls_at_work;
      sleep_if_ended([this] { PyEval_RestoreThread(state); });
    }
  } const released;
  return work();
}

// From within such work. It does nothing while Python is exiting, and never returns after that.
template <class Call>
void with_gil(const Call& call) {
  struct Paused {
    Paused() { --calls_at_work; }
    ~Paused() {
      ++calls_at_work;
      if (!python_has_ended) return;
      --calls_at_work;
      while (true) pause();
    }
  } const paused;
  if (Py_IsInitialized() == 0) return;
  struct Held {
    PyGILState_STATE state = {};
    Held() {
      sleep_if_ended([this] { state = PyGILState_Ensure(); });
    }
    ~Held() { PyGILState_Release(state); }
  } const held;
  sleep_if_ended(call);
}

}  // namespace heed::python
