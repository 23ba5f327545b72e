find_package(ICU REQUIRED COMPONENTS uc data)
find_package(LibArchive REQUIRED)
find_package(LibCSV REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(xxHash MODULE REQUIRED)
find_package(ZLIB REQUIRED)

heed_add_library(datasets)
target_link_libraries(heed_datasets
  PUBLIC heed::core
  PRIVATE ICU::uc ICU::data LibArchive::LibArchive LibCSV::LibCSV xxHash::xxhash ZLIB::ZLIB
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

heed_optional_part(HEED_WITH_DOWNLOADS "downloads" ON "libcurl4-openssl-dev libssl-dev"
                   CURL "OpenSSL COMPONENTS Crypto")
if(HEED_WITH_DOWNLOADS)
  find_package(CURL REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  target_compile_definitions(heed_datasets PRIVATE HEED_HAS_DOWNLOADS)
  target_include_directories(heed_datasets SYSTEM PRIVATE $<TARGET_PROPERTY:CURL::libcurl,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(heed_datasets PRIVATE OpenSSL::Crypto ${CMAKE_DL_LIBS})
endif()

heed_optional_part(HEED_WITH_AUDIO "audio" ON "libsndfile1-dev libkissfft-dev" LibSndFile KissFFT)
if(HEED_WITH_AUDIO)
  find_package(LibSndFile REQUIRED)
  find_package(KissFFT REQUIRED)
  target_compile_definitions(heed_datasets PRIVATE HEED_HAS_AUDIO)
  target_link_libraries(heed_datasets PRIVATE LibSndFile::LibSndFile KissFFT::KissFFT)
endif()

heed_optional_part(HEED_WITH_SUBWORDS "the learning of subwords" ON libsentencepiece-dev SentencePiece)
if(HEED_WITH_SUBWORDS)
  find_package(SentencePiece REQUIRED)
  target_compile_definitions(heed_datasets PRIVATE HEED_HAS_SUBWORDS)
  target_link_libraries(heed_datasets PRIVATE SentencePiece::SentencePiece)
endif()
