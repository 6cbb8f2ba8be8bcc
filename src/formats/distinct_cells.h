#pragma once

#include "formats/record.h"

namespace onward {

// Changes the parameters of a tool's records where different things would otherwise count as repeats of one:
// - The commit becomes a parameter if the records have several, or if the user names it. Otherwise it
//   is not one, so that two files of different commits pair.
// - A parameter that has both 3.1 and 3.10 becomes text.
void keep_cells_apart(ResultsFile& results);

}  // namespace onward
