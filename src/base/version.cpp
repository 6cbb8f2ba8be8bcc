#include "base/version.h"

namespace onward {

std::string_view version() { return ONWARD_VERSION; }

}  // namespace onward
