file(GLOB examples RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(TRANSFORM examples REPLACE "\\.cpp$" "")
if(NOT HEED_BUILD_MODELS)
  list(REMOVE_ITEM examples tagger forecast own_score train_imdb serve)
endif()

foreach(example IN LISTS examples)
  add_executable(example_${example} ${example}.cpp)
  heed_configure(example_${example})
  set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example} UNITY_BUILD OFF)
  target_compile_options(example_${example} PRIVATE -O0)  # The time is spent inside the library.
  target_link_libraries(example_${example} PRIVATE heed::heed)
endforeach()
