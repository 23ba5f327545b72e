cmake_minimum_required(VERSION 3.22)
project(heed VERSION 2.0.0 LANGUAGES CXX
        DESCRIPTION "Sequence and attention models on CPUs")

# Each part is on by default where its libraries are found.
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(cmake/optional_parts.cmake)
heed_optional_part(HEED_BUILD_MODELS "data sets and models" ON
                   "libicu-dev libarchive-dev libcsv-dev libxxhash-dev zlib1g-dev"
                   "ICU COMPONENTS uc i18n data" LibArchive LibCSV xxHash ZLIB)
heed_optional_part(HEED_BUILD_PROGRAMS "heed and heed-bench" ${PROJECT_IS_TOP_LEVEL} libcli11-dev CLI11)
heed_optional_part(HEED_BUILD_TESTS "the tests and examples" ${PROJECT_IS_TOP_LEVEL}
                   "catch2 libcli11-dev" Catch2 CLI11)
option(HEED_BUILD_PYTHON "Build the Python package's module, as pip does" OFF)
option(HEED_INSTALL "Install heed with the project" ${PROJECT_IS_TOP_LEVEL})
option(HEED_WERROR "Treat warnings as errors" OFF)
set(HEED_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)

set(HEED_LIBRARIES core autograd nn optim)
if(HEED_BUILD_MODELS)
  list(APPEND HEED_LIBRARIES datasets models)
endif()
foreach(library IN LISTS HEED_LIBRARIES)
  add_subdirectory(${library})
endforeach()
include(cmake/umbrella.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/reference.cmake)
endif()

if(HEED_BUILD_PROGRAMS OR HEED_BUILD_TESTS)
  add_subdirectory(bench)
  if(HEED_BUILD_MODELS)
    add_subdirectory(cli)
  endif()
endif()

if(HEED_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(HEED_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

if(HEED_INSTALL)
  include(cmake/install.cmake)
endif()
