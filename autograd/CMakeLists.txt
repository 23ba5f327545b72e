heed_add_room(autograd)
target_link_libraries(heed_autograd PUBLIC heed::core)
