heed_add_library(autograd)
target_link_libraries(heed_autograd PUBLIC heed::core)
