// The GpuSurvey that asks the real driver.
#include "backend/local/gpu_occupancy.h"
#include "hardware/gpu_helper.h"
#include "os/async_subprocess.h"

namespace onward {
namespace {

class HelperSurvey final : public GpuSurvey {
 public:
  void start() override {
    const os::Environment environment = os::Environment::inherited();
    helper_ = std::make_unique<os::AsyncSubprocess>(
        os::Launch{
            .argv = {"onward", "gpus", "list"}, .environment = &environment, .program = os::kOwnProgram},
        std::chrono::seconds(10));
  }

  bool finish(Result& uuids_in_use) override {
    const os::AsyncSubprocess::Result* ended = helper_->result();
    if (!ended) return false;
    const Fields answer = unpack_params(split(ended->out, '\n').back());
    const Value* gpus = find_field(answer, "gpus");
    if (!gpus) return true;
    Strings uuids;
    for (const Field& gpu : gpus->children()) {
      const Fields& sample = gpu.value.children();
      if (!describe_occupation(sample).empty()) uuids.push_back(find_field(sample, "uuid")->spelling());
    }
    uuids_in_use = std::move(uuids);
    return true;
  }

 private:
  std::unique_ptr<os::AsyncSubprocess> helper_;
};

}  // namespace

std::unique_ptr<GpuSurvey> make_gpu_survey() { return std::make_unique<HelperSurvey>(); }

}  // namespace onward
