# Defines KissFFT::KissFFT, the build of KISS FFT for float.
find_path(KissFFT_INCLUDE_DIR kiss_fftr.h PATH_SUFFIXES kissfft)
find_library(KissFFT_LIBRARY kissfft-float)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(KissFFT REQUIRED_VARS KissFFT_LIBRARY KissFFT_INCLUDE_DIR)

if(KissFFT_FOUND AND NOT TARGET KissFFT::KissFFT)
  add_library(KissFFT::KissFFT UNKNOWN IMPORTED)
  set_target_properties(KissFFT::KissFFT PROPERTIES
    IMPORTED_LOCATION ${KissFFT_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${KissFFT_INCLUDE_DIR})
endif()
