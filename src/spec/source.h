#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "base/variable.h"

namespace onward {

// One of `count` disjoint parts of a spec's cells, as --shard selects it.
struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;

  bool operator==(const Shard&) const = default;
};

// The text of a spec, and all else that decides which trials a run has. The journal keeps it, so a run opens
// without the spec's folder.
struct SpecSource {
  std::string name;  // for messages only
  std::string text;
  Strings overrides;                               // each KEY=VALUE
  std::map<std::string, std::string> tables;       // contents, by the path in the spec
  std::map<std::string, std::string> file_hashes;  // by the pattern in identity.files
  std::string hardware;                            // only if it is part of identity
  Shard shard;
  // The columns and cells of each table, as JSON. Runs of version 0.1.0 have only the text.
  std::map<std::string, std::string> parsed_tables;
  std::map<std::string, std::string> configs;  // the text of each `config`, by its path in the spec
  // The JSON that lists the tests of `pytest`, by the command that collected them.
  std::map<std::string, std::string> collected_tests;
  std::string function;  // the first line of the file of --function, if there is one
  // These two hold the text of a CodeVersion: for each entry of `revisions`, and for `identity.git`.
  std::map<std::string, std::string> revisions;
  std::string git;

  bool means_the_same_as(const SpecSource& other) const {
    return text == other.text && overrides == other.overrides && tables == other.tables &&
           configs == other.configs && collected_tests == other.collected_tests &&
           function == other.function && file_hashes == other.file_hashes && hardware == other.hardware &&
           shard == other.shard && revisions == other.revisions && git == other.git;
  }
};

constexpr uint64_t kMaxSpecBytes = 4 * kMiB;
constexpr uint64_t kMaxTableBytes = 32 * kMiB;

// Reads the files that a spec refers to, by paths that are relative to its folder. Any thread may use it.
class SpecFolder {
 public:
  // Runs a command in a folder, and returns the tests that it has collected. It throws if that fails.
  using CollectTests = std::function<std::string(const std::string& folder, const Strings& argv,
                                                 const std::vector<Variable>& variables)>;

  // `code_path` is the same folder in the run's snapshot, if `identity.files` are to be read from there.
  explicit SpecFolder(const std::string& path, const std::optional<std::string>& code_path = {},
                      CollectTests collect_tests = {})
      : path_(path), code_path_(code_path.value_or(path)), collect_tests_(std::move(collect_tests)) {}

  const std::string& path() const { return path_; }
  // Returns the decoded text of a table. Throws if it is missing or too large.
  std::string table(const std::string& name) const;
  // Does the same for the file that `config` names.
  std::string config(const std::string& name) const;
  // Returns a hash of the files that match one pattern of `identity.files`.
  std::string hash_of(const std::string& pattern) const;
  std::string tests(const Strings& argv, const std::vector<Variable>& variables) const {
    return collect_tests_(code_path_, argv, variables);
  }

 private:
  std::string path_;
  std::string code_path_;
  CollectTests collect_tests_;
};

SpecSource read_spec_file(const std::string& path);
SpecSource read_spec_from_stdin();

}  // namespace onward
