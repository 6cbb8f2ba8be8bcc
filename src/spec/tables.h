#pragma once

#include <map>

#include "spec/spec.h"

namespace onward {

// The tables of a spec, each read once however many scenarios use it. A table that `source` lacks is read
// from `folder`, and added to `source` both as text and as it was parsed.
class Tables {
 public:
  Tables(SpecSource& source, const SpecFolder* folder, Strings& notes)
      : source_(source), folder_(folder), notes_(notes) {}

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
