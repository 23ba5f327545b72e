# Defines CppHttplib::CppHttplib. Upstream installs CMake files, and Debian only a .pc. Both have
# the macros that a compiled library was built with, which its header must see too.
find_package(httplib QUIET CONFIG)
if(TARGET httplib::httplib)
  set(CppHttplib_TARGET httplib::httplib)
else()
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(cpp_httplib QUIET IMPORTED_TARGET cpp-httplib>=0.11.4)
  endif()
  if(cpp_httplib_FOUND)
    set(CppHttplib_TARGET PkgConfig::cpp_httplib)
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CppHttplib REQUIRED_VARS CppHttplib_TARGET)

if(CppHttplib_FOUND AND NOT TARGET CppHttplib::CppHttplib)
  add_library(CppHttplib::CppHttplib INTERFACE IMPORTED)
  target_link_libraries(CppHttplib::CppHttplib INTERFACE ${CppHttplib_TARGET})
endif()
