# `cmake --install`, find_package(heed), and the packages that `cpack` makes.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/heed)
list(TRANSFORM HEED_LIBRARIES PREPEND heed_ OUTPUT_VARIABLE library_targets)
install(TARGETS ${library_targets} heed_heed EXPORT heed-targets)
install(EXPORT heed-targets NAMESPACE heed:: DESTINATION ${package_folder})
foreach(library IN LISTS HEED_LIBRARIES)
  install(DIRECTORY ${library}/include/ TYPE INCLUDE)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
if(TARGET heed_cli)
  install(TARGETS heed_cli)
endif()

configure_package_config_file(cmake/heed-config.cmake.in heed-config.cmake
                              INSTALL_DESTINATION ${package_folder})
# Every later release runs the programs of an earlier one.
write_basic_package_version_file(heed-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/heed-config.cmake ${PROJECT_BINARY_DIR}/heed-config-version.cmake
              cmake/FindKissFFT.cmake cmake/FindLibCSV.cmake cmake/FindLibSndFile.cmake
              cmake/FindOpenBLAS.cmake cmake/FindSentencePiece.cmake cmake/FindxxHash.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  # The libraries are static, so a user's program links heed's dependencies too.
  set(depends "pkg-config, libopenblas-dev, libfmt-dev, libhwy-dev")
  if(HEED_BUILD_MODELS)
    string(APPEND depends ", libicu-dev, libarchive-dev, libcsv-dev, libxxhash-dev, zlib1g-dev")
  endif()
  if(HEED_WITH_DOWNLOADS)
    string(APPEND depends ", libcurl4, libssl-dev, ca-certificates")
  endif()
  if(HEED_WITH_AUDIO)
    string(APPEND depends ", libsndfile1-dev, libkissfft-dev")
  endif()
  if(HEED_WITH_SUBWORDS)
    string(APPEND depends ", libsentencepiece-dev")
  endif()
  if(HEED_WITH_MPI)
    string(APPEND depends ", libopenmpi-dev")
  endif()
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The heed maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "A C++20 deep-learning framework: libraries, headers and the heed command.")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS ${depends})
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_PACKAGE_FILE_NAME heed-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
