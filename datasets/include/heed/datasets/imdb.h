// The Large Movie Review Dataset (Maas, Daly, Pham, Huang, Ng and Potts, ACL 2011).
#pragma once

#include <heed/datasets/text_dataset.h>

#include <filesystem>

namespace heed::datasets {

/// Reads `{train,test}/{neg,pos}/*.txt` into the train and test splits, with the classes "neg" and
/// "pos". Examples come by class and then by file name, whatever form the data is in.
///
/// `path` is the archive, which is streamed and never unpacked, the unpacked `aclImdb` folder, or a
/// folder that holds either. Unlabelled reviews, hidden files and all other files are ignored.
TextSplits load_imdb(const std::filesystem::path& path);

}  // namespace heed::datasets
