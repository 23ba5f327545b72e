find_package(ICU REQUIRED COMPONENTS uc i18n data)
find_package(LibArchive REQUIRED)
find_package(LibCSV REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(xxHash MODULE REQUIRED)
find_package(ZLIB REQUIRED)

heed_add_library(datasets)
target_link_libraries(heed_datasets
  PUBLIC heed::core
  PRIVATE ICU::i18n ICU::uc ICU::data LibArchive::LibArchive LibCSV::LibCSV xxHash::xxhash ZLIB::ZLIB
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

heed_optional_part(HEED_WITH_WORKBOOKS "the reading of Excel workbooks" ON libexpat1-dev EXPAT)
if(HEED_WITH_WORKBOOKS)
  find_package(EXPAT REQUIRED)
  set_source_files_properties(src/formats/documents/workbook.cpp PROPERTIES COMPILE_DEFINITIONS HEED_HAS_WORKBOOKS)
  target_link_libraries(heed_datasets PRIVATE EXPAT::EXPAT)
endif()

heed_optional_part(HEED_WITH_SUBWORDS "the learning of subwords" ON libsentencepiece-dev SentencePiece)
if(HEED_WITH_SUBWORDS)
  find_package(SentencePiece REQUIRED)
  target_compile_definitions(heed_datasets PRIVATE HEED_HAS_SUBWORDS)
  target_link_libraries(heed_datasets PRIVATE SentencePiece::SentencePiece)
endif()

# Debian's SentencePiece exports its own protobuf. With an Arrow that loads another, as conda-forge's
# does, every program would abort as it starts.
find_package(LibParquet QUIET)
set(arrow_fits ON)
if(LibParquet_FOUND AND HEED_WITH_SUBWORDS AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXSourceRuns)
  set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:--no-as-needed)
  set(CMAKE_REQUIRED_LIBRARIES LibParquet::LibParquet SentencePiece::SentencePiece)
  string(MD5 pair "${LibParquet_LIBRARY} ${SentencePiece_LIBRARY}")
  check_cxx_source_runs("int main() {}" HEED_ARROW_FITS_${pair})
  if(NOT HEED_ARROW_FITS_${pair})
    set(arrow_fits OFF)
    string(CONCAT clash "no program can load both ${LibParquet_LIBRARY} and ${SentencePiece_LIBRARY} "
                        "(take Arrow from pyarrow, as docs/guides/install.md shows)")
    if(HEED_WITH_PARQUET)
      message(FATAL_ERROR "heed: HEED_WITH_PARQUET is on, but ${clash}")
    endif()
    message(STATUS "heed: leaving out Parquet: ${clash}")
  endif()
endif()

heed_optional_part(HEED_WITH_PARQUET "Parquet" ${arrow_fits} "Apache Arrow's libparquet-dev" LibParquet)
if(HEED_WITH_PARQUET)
  # Only this file sees Arrow's headers, and after the system's: under a prefix such as conda's, they
  # lie beside other versions of heed's libraries.
  set_source_files_properties(src/formats/documents/parquet.cpp PROPERTIES
    COMPILE_DEFINITIONS HEED_HAS_PARQUET COMPILE_OPTIONS -idirafter${LibParquet_INCLUDE_DIR})
  target_link_libraries(heed_datasets PRIVATE LibParquet::LibParquet)
endif()
