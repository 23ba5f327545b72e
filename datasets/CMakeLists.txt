find_package(ICU REQUIRED COMPONENTS uc data)
find_package(LibArchive REQUIRED)
find_package(LibCSV REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CURL QUIET)
find_package(OpenSSL QUIET COMPONENTS Crypto)

heed_add_room(datasets)
target_link_libraries(heed_datasets
  PUBLIC heed::core
  PRIVATE ICU::uc ICU::data LibArchive::LibArchive LibCSV::LibCSV ZLIB::ZLIB
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(CURL_FOUND AND OpenSSL_FOUND)
  set(HEED_HAS_DOWNLOADS ON PARENT_SCOPE)
  target_compile_definitions(heed_datasets PRIVATE HEED_HAS_DOWNLOADS)
  target_link_libraries(heed_datasets PRIVATE CURL::libcurl OpenSSL::Crypto)
else()
  message(STATUS "heed: downloads are off; they need libcurl4-openssl-dev and libssl-dev")
endif()
