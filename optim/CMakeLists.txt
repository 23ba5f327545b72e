heed_add_room(optim)
target_link_libraries(heed_optim PUBLIC heed::nn)
