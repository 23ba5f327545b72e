# heed::heed links every room that was built, and <heed/heed.h> includes their public headers.
set(includes "")
foreach(room IN LISTS HEED_ROOMS)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${room}/include
       ${PROJECT_SOURCE_DIR}/${room}/include/heed/${room}/*.h
       ${PROJECT_SOURCE_DIR}/${room}/include/heed/${room}/functional/*.h)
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
list(TRANSFORM HEED_ROOMS PREPEND heed:: OUTPUT_VARIABLE rooms)
target_link_libraries(heed_heed INTERFACE ${rooms})
target_include_directories(heed_heed INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
