#pragma once

#include <map>

#include "spec/spec.h"

namespace onward {

// Loads the CSV files that a spec's `table` keys name, each once however many scenarios use it. A table that
// `source` already records is taken from there. Any other is read from `folder`, and added to `source` both
// as text and as parsed. `folder` is null when a spec is loaded from a run's journal. All three arguments
// must outlive this object. One thread may use it at a time.
class Tables {
 public:
  Tables(SpecSource& source, const SpecFolder* folder, Strings& notes)
      : source_(source), folder_(folder), notes_(notes) {}

  // Returns the rows of the table that the node names. Throws if it is missing, malformed or has no rows.
  const Dimension& at(const YamlNode& path);

 private:
  Dimension read_file(const YamlNode& path);

  SpecSource& source_;
  const SpecFolder* folder_;
  Strings& notes_;
  std::map<std::string, Dimension> known_;
};

// Makes each table whose text is the same as in `earlier` mean what it meant then, so that a better guess at
// its layout never changes a run's trials. Returns a warning for each that would be read differently today.
// Pointers to the spec's scenarios stay valid.
Strings keep_recorded_tables(Spec& spec, const SpecSource& earlier);

}  // namespace onward
