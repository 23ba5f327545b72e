heed_add_library(nn)
target_link_libraries(heed_nn PUBLIC heed::autograd)
