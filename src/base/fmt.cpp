// Distributions ship fmt only as a shared library, and its header-only mode slows every file's build.
// So its compiled part is built once, here, and everything else includes <fmt/core.h>.
#include <fmt/format-inl.h>

namespace fmt {

template auto detail::thousands_sep_impl<char>(detail::locale_ref) -> detail::thousands_sep_result<char>;
template auto detail::decimal_point_impl<char>(detail::locale_ref) -> char;

}  // namespace fmt
