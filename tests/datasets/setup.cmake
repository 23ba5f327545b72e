# The tests write their own archives, and check the tokeniser against plain ICU.
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(Threads REQUIRED)
target_link_libraries(test_datasets PRIVATE ICU::uc LibArchive::LibArchive Threads::Threads)
