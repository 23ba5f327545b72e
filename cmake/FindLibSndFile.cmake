# Defines LibSndFile::LibSndFile. Debian's libsndfile ships no CMake files.
find_path(LibSndFile_INCLUDE_DIR sndfile.h)
find_library(LibSndFile_LIBRARY sndfile)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibSndFile
  REQUIRED_VARS LibSndFile_LIBRARY LibSndFile_INCLUDE_DIR)

if(LibSndFile_FOUND AND NOT TARGET LibSndFile::LibSndFile)
  add_library(LibSndFile::LibSndFile UNKNOWN IMPORTED)
  set_target_properties(LibSndFile::LibSndFile PROPERTIES
    IMPORTED_LOCATION ${LibSndFile_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${LibSndFile_INCLUDE_DIR})
endif()
