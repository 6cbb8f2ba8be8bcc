#pragma once

#include "slurm/commands.h"
#include "store/run_folder.h"

namespace onward {

// A run's pilots, as Slurm tells of them now.
class JobList {
 public:
  explicit JobList(const RunFolder& run);

  Value as_value() const;
  Strings as_lines() const;

 private:
  struct Entry {
    ListedJob job;
    Shape shape;
    std::string log;
  };

  std::vector<Entry> entries_;
  std::string complaint_;
};

}  // namespace onward
