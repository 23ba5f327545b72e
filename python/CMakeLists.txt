# heed._core, which holds the library and the heed program. pyproject.toml turns this folder on.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(heed_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN heed
                    binding/module.cpp $<TARGET_OBJECTS:heed_cli>)
heed_configure(heed_python)
heed_optimise_lightly(heed_python -O1)
set_target_properties(heed_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN UNITY_BUILD OFF)
target_include_directories(heed_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(heed_python PRIVATE heed_cli_libraries)
target_link_options(heed_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/binding/exports.map)
# RPATH, not RUNPATH, with which conda's Python would mix its libssl with the system's libcrypto.
target_link_options(heed_python PRIVATE LINKER:--disable-new-dtags)
install(TARGETS heed_python LIBRARY DESTINATION heed)

# heed loads libcurl only for a download, so auditwheel would not see that it is needed. This empty
# library links it, and heed loads that where the system has no libcurl.
if(HEED_WITH_DOWNLOADS)
  find_package(CURL REQUIRED)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(heed-curl MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_options(heed-curl PRIVATE LINKER:--no-as-needed)
  target_link_libraries(heed-curl PRIVATE CURL::libcurl)
  add_dependencies(heed_python heed-curl)
  install(TARGETS heed-curl LIBRARY DESTINATION heed)
endif()
