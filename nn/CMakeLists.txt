heed_add_library(nn)
heed_use_highway(heed_nn src/kernels)
target_link_libraries(heed_nn PUBLIC heed::autograd)
