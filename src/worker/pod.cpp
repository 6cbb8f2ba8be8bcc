#include "worker/pod.h"

#include "base/error.h"
#include "os/environment.h"

namespace onward {

OwnPod OwnPod::current() {
  const auto text_of = [](const char* variable) { return os::variable(variable).value_or(""); };
  if (text_of(kPodVariable).empty()) throw cannot_go_on("this command runs only inside a pod of Onward's.");
  return {text_of(kPodVariable), text_of(kPodNodeVariable), text_of(kPodAddressVariable),
          static_cast<uint32_t>(parse_integer(text_of("JOB_COMPLETION_INDEX")).value_or(0))};
}

}  // namespace onward
