#include <array>

#include "formats/results_format.h"

// Each line names a ResultsFormat that another file of this folder defines. The list is a macro so that one
// line both declares a format and registers it.
// clang-format off
#define ONWARD_FOR_EACH_FORMAT(APPLY) \
  APPLY(kNvidiaSmiFormat)             \
  APPLY(kHfTrainerFormat)             \
  APPLY(kHyperfineFormat)             \
  APPLY(kGoogleBenchmarkFormat)       \
  APPLY(kPytestBenchmarkFormat)       \
  APPLY(kPytorchXlaFormat)            \
  APPLY(kJmhFormat)                   \
  APPLY(kGoTestFormat)                \
  APPLY(kVllmFormat)                  \
  /* end of the list */
// clang-format on

namespace onward {

// NOLINTBEGIN(bugprone-macro-parentheses, readability-redundant-declaration)
#define ONWARD_DECLARE_FORMAT(format) extern const ResultsFormat format;
#define ONWARD_ADDRESS_OF_FORMAT(format) &format,

ONWARD_FOR_EACH_FORMAT(ONWARD_DECLARE_FORMAT)
// NOLINTEND(bugprone-macro-parentheses, readability-redundant-declaration)

std::span<const ResultsFormat* const> tool_formats() {
  static constexpr std::array kFormats{ONWARD_FOR_EACH_FORMAT(ONWARD_ADDRESS_OF_FORMAT)};
  return kFormats;
}

}  // namespace onward
