#include <heed/datasets/read_pairs.h>

#include <algorithm>
#include <map>

#include "core/kernels/parallel.h"
#include "datasets/src/audio/sound_file.h"
#include "datasets/src/corpora/published_sets.h"
#include "datasets/src/examples/pair_files.h"
#include "datasets/src/formats/columns.h"
#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

[[noreturn]] void fail_recording(PairList& pairs, Index pair, std::string_view cause) {
  const bool may_be_text = pair == 0 && !is_sound_file(pairs.data().sources[0]);
  pairs.fail(fmt::format("{}{}", cause,
                         may_be_text ? "; a speech model needs a column of sound files' paths, not "
                                       "of texts; choose it with `source`"
                                     : ""),
             {pairs.line_of(pair)});
}

// The pairs that name each file, in the order in which the files first occur.
std::vector<std::pair<std::string, std::vector<Index>>> pairs_by_file(PairList& pairs) {
  std::vector<std::pair<std::string, std::vector<Index>>> files;
  std::map<std::string, std::size_t> places;
  for (Index pair = 0; pair < pairs.data().size(); ++pair) {
    const auto [place, is_new] = places.try_emplace(pairs.recording_of(pair).first, files.size());
    if (is_new) files.emplace_back(place->first, std::vector<Index>());
    files[place->second].second.push_back(pair);
  }
  return files;
}

// Reads the file that `open` gives once, however many segments it has.
void read_segments(PairList& pairs, const std::vector<Index>& rows,
                   kernels::FunctionRef<ByteStream&()> open) {
  Index pair = rows[0];
  try {
    ByteStream& bytes = open();
    const std::string contents = read_sound_bytes(bytes);
    for (const Index row : rows) {
      pair = row;
      pairs.data().recordings[row] =
          decode_audio(contents, bytes.name(), pairs.recording_of(row).second);
    }
  } catch (const Error& error) {
    fail_recording(pairs, pair, error.what());
  }
}

void read_recordings(PairList& pairs, const std::filesystem::path& table) {
  pairs.data().recordings.resize(pairs.data().size());
  const auto files = pairs_by_file(pairs);
  // In blocks, so that a table of wrong paths fails at once.
  constexpr Index block = 256;
  for (Index begin = 0; begin < std::ssize(files); begin += block) {
    kernels::parallel_for(std::min(block, std::ssize(files) - begin), [&](Index offset) {
      const std::filesystem::path path = find_recording(table, files[begin + offset].first);
      std::optional<FileStream> file;
      read_segments(pairs, files[begin + offset].second,
                    [&]() -> ByteStream& { return file.emplace(path == "-" ? "./-" : path); });
    });
  }
}

// `paths` are all of the archive's, sorted.
void read_archived_recordings(PairList& pairs, const FileTree& archive,
                              const std::vector<std::string>& paths, const std::string& table) {
  pairs.data().recordings.resize(pairs.data().size());
  std::map<std::string, std::vector<Index>> rows;
  for (const auto& [file, its_rows] : pairs_by_file(pairs)) {
    std::string path = path_beside(table, file).lexically_normal();
    if (!std::ranges::binary_search(paths, path))
      path = path_among_clips(table, file).lexically_normal();
    if (!std::ranges::binary_search(paths, path))
      fail_recording(pairs, its_rows[0], excerpt(file) + " is not in the archive");
    std::ranges::copy(its_rows, std::back_inserter(rows[path]));
  }
  const auto is_wanted = [&](const std::string& path) { return rows.contains(path); };
  archive.visit(is_wanted, [&](const std::string& path, ByteStream& bytes) {
    read_segments(pairs, rows.at(path), [&]() -> ByteStream& { return bytes; });
  });
}

// Each NAME.trans.txt has lines of "ID TEXT", beside the recordings ID.flac. A folder such as
// dev-clean names their split.
std::optional<PairSplits> read_librispeech(const FileTree& tree,
                                           const std::vector<std::string>& paths,
                                           const PairReadOptions& options) {
  const auto is_list = [](const std::string& path) { return path.ends_with(".trans.txt"); };
  if (std::ranges::none_of(paths, is_list) || std::ranges::any_of(paths, is_surely_table))
    return std::nullopt;
  check_medium(tree.name_of(), true, options);
  check_no_choice(tree.name_of(), options);

  std::map<std::string, std::string> sounds;  // By their paths without the extension.
  for (const std::string& path : paths) {
    if (is_sound_file(path)) sounds.emplace(path.substr(0, path.rfind('.')), path);
  }
  std::map<Split, std::map<std::string, std::string>> transcripts;  // By their recordings' paths.
  tree.visit(is_list, [&](const std::string& path, ByteStream& bytes) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    Split split = Split::train;
    for (const std::string& part : split_at(folder, "/")) {
      if (split_named_in(part) != Split::none) split = split_named_in(part);
    }
    for (LineStream lines(bytes, options.encoding); lines.skip_blank_lines(); lines.drop()) {
      const std::string_view line = trimmed(*lines.peek());
      const std::string id(line.substr(0, line.find_first_of(" \t")));
      const auto sound = sounds.find(folder + id);
      if (sound == sounds.end()) lines.fail("there is no recording " + excerpt(id) + " beside it");
      transcripts[split][sound->second] = line.substr(id.size());
    }
  });
  if (transcripts.empty()) return std::nullopt;

  PairSplits splits;
  for (const auto& [split, texts] : transcripts) {
    PairList pairs(tree.name_of(), options, "transcript");
    pairs.report().format = "LibriSpeech's layout";
    Index number = 0;
    for (const auto& [path, text] : texts) pairs.add_pair(path, text, ++number);
    if (tree.is_folder()) read_recordings(pairs, tree.root() / "");
    if (!tree.is_folder()) read_archived_recordings(pairs, tree, paths, "");
    pairs.move_to(splits, transcripts.size() == 1 ? Split::train : split);
  }
  return splits;
}

PairSplits read_pair_tree(const FileTree& tree, const PairReadOptions& options) {
  std::vector<std::string> paths = tree.list();
  const auto is_users_table = [](const std::string& path) {
    return is_surely_table(path) && path.find('/') == std::string::npos;
  };
  if (std::ranges::none_of(paths, is_users_table)) {
    for (PublishedReader* read : {read_multi30k, read_cmudict, read_fsdd, read_librispeech}) {
      if (std::optional<PairSplits> splits = read(tree, paths, options)) return std::move(*splits);
    }
  }
  const std::vector<PairSource> sources = find_pair_sources(paths, options, tree.name_of());
  PairSplits splits = read_pair_sources(tree, sources, options);

  for (const PairSource& source : sources) {
    std::erase(paths, source.path);
    std::erase(paths, source.target_path);
  }
  if (options.speech) std::erase_if(paths, is_sound_file);
  if (!paths.empty()) {
    splits.read_reports[0].skipped.push_back(
        {"other file", std::ssize(paths), printable(paths[0])});
  }
  return splits;
}

}  // namespace

PairSplits read_pair_sources(const FileTree& tree, const std::vector<PairSource>& sources,
                             const PairReadOptions& options) {
  std::map<std::string, std::vector<std::pair<Split, PairList>>> tables;
  std::map<std::string, AlignedFile> aligned;
  std::map<std::string, bool> is_table;
  for (const PairSource& source : sources) {
    is_table[source.path] = source.target_path.empty();
    if (!source.target_path.empty()) is_table[source.target_path] = false;
  }
  const auto is_wanted = [&](const std::string& path) { return is_table.contains(path); };
  tree.visit(is_wanted, [&](const std::string& path, ByteStream& bytes) {
    if (is_table.at(path)) {
      const Split split = sources.size() == 1
                              ? Split::none
                              : std::ranges::find(sources, path, &PairSource::path)->split;
      tables.emplace(path, PairList::read(bytes, tree.limit_for(bytes), options, split));
    } else {
      aligned.emplace(path, read_aligned_file(bytes, tree.limit_for(bytes), options.encoding));
    }
  });

  PairSplits splits;
  for (const PairSource& source : sources) {
    std::vector<std::pair<Split, PairList>>& lists = tables[source.path];
    if (!source.target_path.empty()) {
      lists.emplace_back(source.split, pair_lines(aligned.at(source.path),
                                                  aligned.at(source.target_path), options));
    }
    for (auto& [split, pairs] : lists) {
      if (source.is_direction_guessed) pairs.report().direction_assumed = true;
      if (options.speech && tree.is_folder()) read_recordings(pairs, tree.root() / source.path);
      if (options.speech && !tree.is_folder())
        read_archived_recordings(pairs, tree, tree.list(), source.path);
      pairs.move_to(splits, split == Split::none ? source.split : split);
    }
  }
  return splits;
}

}  // namespace detail

PairSplits read_pairs(const std::filesystem::path& path, const PairReadOptions& options) {
  using namespace detail;
  check_pair_options(options);
  if (options.speech) require_audio();
  const auto read_file = [&](ByteStream& bytes, Index max_bytes) {
    if (is_sound_file(path.native())) {
      throw Error("{}: a sound file has no transcript; give a table of paths and transcripts",
                  bytes.name());
    }
    if (is_cmudict_file(path.native())) return read_cmudict_file(bytes, max_bytes, options);
    PairSplits splits;
    for (auto& [split, pairs] : PairList::read(bytes, max_bytes, options, Split::none)) {
      if (options.speech) read_recordings(pairs, can_read_twice(path) ? without_part(path) : "");
      pairs.move_to(splits, split);
    }
    return splits;
  };
  const auto read_tree = [&](const FileTree& tree) {
    try {
      return read_pair_tree(tree, options);
    } catch (const Error&) {
      refuse_other_tasks(tree, pair_request(options), options.encoding, DataKind::pairs);
      throw;
    }
  };
  return read_input(path, read_tree, read_file);
}

PairSplits read_aligned(const std::filesystem::path& sources, const std::filesystem::path& targets,
                        const PairReadOptions& options) {
  using namespace detail;
  check_pair_options(options);
  check_medium(fmt::format("{} with {}", sources.string(), targets.string()), false, options);
  const auto agrees = [&](const std::filesystem::path& from, const std::filesystem::path& to) {
    return (options.source.empty() ||
            name_key(options.source) == name_key(side_of(from.native()))) &&
           (options.target.empty() || name_key(options.target) == name_key(side_of(to.native())));
  };
  const bool is_in_order = agrees(sources, targets);
  if (!is_in_order && !agrees(targets, sources)) {
    throw ColumnError(
        "`source` and `target` are not the endings of {} and {}; leave them out, and give the "
        "sources first",
        sources.string(), targets.string());
  }
  const auto read = [&](const std::filesystem::path& path) {
    FileStream file(path);
    return read_aligned_file(file, unpacked_limit(path), options.encoding);
  };
  const AlignedFile first = read(sources), second = read(targets);
  PairSplits splits;
  pair_lines(is_in_order ? first : second, is_in_order ? second : first, options)
      .move_to(splits, Split::train);
  return splits;
}

}  // namespace heed::datasets
