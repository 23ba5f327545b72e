#pragma once

// Instantiates a function template for one element type, or for both kinds of float.
#define HEED_FOR_TYPE(name, T) template decltype(name<T>) name<T>
#define HEED_FOR_FLOATS(name) \
  HEED_FOR_TYPE(name, float); \
  HEED_FOR_TYPE(name, double)
