heed_add_room(nn)
target_link_libraries(heed_nn PUBLIC heed::autograd)
