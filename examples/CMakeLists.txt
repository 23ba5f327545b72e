set(examples xor custom_op from_pytorch raw_attention char_model)
if(HEED_BUILD_MODELS)
  list(APPEND examples tagger forecast own_score train_imdb serve)
endif()

foreach(example IN LISTS examples)
  add_executable(example_${example} ${example}.cpp)
  heed_configure(example_${example})
  set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example} UNITY_BUILD OFF)
  target_compile_options(example_${example} PRIVATE -O0)  # The time is spent inside the library.
  target_link_libraries(example_${example} PRIVATE heed::heed)
endforeach()
