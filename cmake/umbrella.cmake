# heed::heed links every library that was built, and <heed/heed.h> includes their public headers.
set(includes "")
foreach(library IN LISTS HEED_LIBRARIES)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${library}/include
       ${PROJECT_SOURCE_DIR}/${library}/include/heed/${library}/*.h
       ${PROJECT_SOURCE_DIR}/${library}/include/heed/${library}/functional/*.h)
  list(REMOVE_ITEM headers heed/core/dlpack.h)  # It needs DLPack's own header.
  foreach(header IN LISTS headers)
    string(APPEND includes "#include <${header}>\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/heed/heed.h
     CONTENT "// All of heed.\n#pragma once\n\n${includes}")

add_library(heed_heed INTERFACE)
add_library(heed::heed ALIAS heed_heed)
set_target_properties(heed_heed PROPERTIES EXPORT_NAME heed)
list(TRANSFORM HEED_LIBRARIES PREPEND heed:: OUTPUT_VARIABLE libraries)
target_link_libraries(heed_heed INTERFACE ${libraries})
target_include_directories(heed_heed INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
