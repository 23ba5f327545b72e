#pragma once

// Instantiates a function template for one element type, or for both kinds of float.
#define HEED_FOR_TYPE(name, T) template decltype(name<T>) name<T>
#define HEED_FOR_FLOATS(name) \
  HEED_FOR_TYPE(name, float); \
  HEED_FOR_TYPE(name, double)

// Defines the function template `name`, for floats, as a call of this CPU's copy (simd/dispatch.h).
#define HEED_DISPATCHED(Result, name, parameters, arguments) \
  template <class T>                                         \
  Result name parameters {                                   \
    return HEED_KERNEL(name, T) arguments;                   \
  }                                                          \
  HEED_FOR_FLOATS(name)
