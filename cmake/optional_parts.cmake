# Defines the option NAME. It is on by default if it is WANTED and every further argument, given to
# find_package, is found. Turned on by hand, a missing library is an error.
function(heed_optional_part name description wanted debian_packages)
  if(DEFINED ${name})
    set(wanted ${${name}})
  endif()
  foreach(request IN LISTS ARGN)
    if(NOT wanted)
      break()
    endif()
    separate_arguments(request)
    list(POP_FRONT request package)
    find_package(${package} QUIET ${request})
    if(NOT ${package}_FOUND AND DEFINED ${name})
      message(FATAL_ERROR "heed: ${name} is on, but ${package} was not found "
                          "(install ${debian_packages}, or set ${name}=OFF)")
    elseif(NOT ${package}_FOUND)
      message(STATUS "heed: leaving out ${description}: ${package} was not found "
                     "(install ${debian_packages}, and set ${name}=ON)")
      set(wanted OFF)
    endif()
  endforeach()
  option(${name} "Build ${description}" ${wanted})
endfunction()
