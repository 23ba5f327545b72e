# Defines LibParquet::LibParquet: Apache Arrow's Parquet library, with Arrow itself. Arrow's own CMake
# files would not do, since pyarrow has the libraries without them.
find_path(LibParquet_INCLUDE_DIR parquet/arrow/reader.h)
find_library(LibParquet_LIBRARY parquet)
find_library(LibParquet_ARROW_LIBRARY arrow)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibParquet
  REQUIRED_VARS LibParquet_LIBRARY LibParquet_ARROW_LIBRARY LibParquet_INCLUDE_DIR)

if(LibParquet_FOUND AND NOT TARGET LibParquet::LibParquet)
  add_library(LibParquet::LibParquet UNKNOWN IMPORTED)
  set_target_properties(LibParquet::LibParquet PROPERTIES
    IMPORTED_LOCATION ${LibParquet_LIBRARY}
    INTERFACE_LINK_LIBRARIES ${LibParquet_ARROW_LIBRARY})
endif()
