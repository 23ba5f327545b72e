// Giving up the GIL and taking it again, in a way that a daemon thread survives.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <exception>

namespace heed::python {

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
    PyThreadState* state = PyEval_SaveThread();
    ~Released() {
      sleep_if_ended([this] { PyEval_RestoreThread(state); });
    }
  } const released;
  return work();
}

// From within such work. It does nothing once Python is exiting.
template <class Call>
void with_gil(const Call& call) {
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
