#pragma once

#include "analysis/cell_pairs.h"

namespace onward {

// Divides one dataset into variants, which are the values of the parameters or fields that `by` names; see
// Variants.
struct VariantChoice {
  std::string by;
  std::string baseline;  // the value that the others are judged against, as the user typed it
};

// Pairs the cells of each other variant with the baseline's, by the names in `key`. If that is empty, they
// pair by everything that varies, except what only follows from the variant. The result's key starts with
// `by`. It throws if there is no baseline or no other variant, or if the key pools cells or pairs none.
Pairing pair_variants(const Dataset& data, const std::vector<Group>& groups, const VariantChoice& choice,
                      Strings key);

}  // namespace onward
