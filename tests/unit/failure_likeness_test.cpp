#include <gtest/gtest.h>

#include "diagnosis/likeness.h"
#include "diagnosis/logs/log_diagnosis.h"

namespace onward {
namespace {

std::string likeness_of_failure(const std::string& evidence) {
  Trial trial;
  trial.status = Status::failed;
  trial.attempts.push_back(
      {.status = Status::failed, .result = {.exit_code = 1, .evidence = tidy_line(evidence)}});
  return failure_likeness(trial);
}

// A message with `{}` in it, and two things that may stand there.
struct Variants {
  std::string message, first, second;

  bool are_alike() const {
    return likeness_of_failure(replace_all(message, "{}", first)) ==
           likeness_of_failure(replace_all(message, "{}", second));
  }
};

TEST(FailureLikeness, NamesVersionsAndCodesTellFailuresApart) {
  for (const Variants& variants : std::initializer_list<Variants>{
           {"ImportError: {}: cannot open shared object file", "libcudnn.so.9", "libnvinfer.so.10"},
           {"ImportError: {}: cannot open shared object file", "libcudnn.so.9", "libcudnn.so.8"},
           {"OSError: /opt/cuda-12.4/lib64/{}: undefined symbol", "libcublas.so.12", "libcufft.so.12"},
           {"RuntimeError: HTTP {}", "401", "503"},
           {"curl: (22) The requested URL returned error: {}", "401", "503"},
           {"openai.APIStatusError: Error code: {}", "429", "500"},
           {"HTTPError: {} Client Error for url: https://example.org/a", "401", "404"},
           {"RuntimeError: request failed with status_code={}", "401", "503"},
           {"ModuleNotFoundError: No module named '{}'", "cv2", "h5py"},
           {"ModuleNotFoundError: No module named '{}'", "flash_attn_3", "detectron2"},
           {"FileNotFoundError: /tmp/job/{}", "vocab.json", "weights.bin"},
           {"RuntimeError: no kernel for {}", "sm_80", "sm_90"},
           {"TypeError: {} is not supported", "float16", "float64"},
           {"CUDA error at bench.cu:{}", "41", "97"},
           {"ValueError: {}", "文件不存在", "参数无效"}}) {
    EXPECT_FALSE(variants.are_alike()) << variants.message << ": " << variants.first;
  }
}

TEST(FailureLikeness, WhatVariesBetweenLaunchesDoesNot) {
  std::string long_message = "RuntimeError: the pool of {} blocks is too small.";
  for (int i = 0; i < 9; ++i) long_message += " One of the other processes holds {} blocks of it.";
  for (const Variants& variants : std::initializer_list<Variants>{
           {"RuntimeError: DataLoader worker (pid {}) exited unexpectedly", "412", "98113"},
           {"[rank{}]: KeyError: 'lr'", "0", "13"},
           {"TypeError: <Net object at {}> is not callable", "0x7f3adeadbeef", "0x55d0c0ffee10"},
           {"RuntimeError: could not reserve {}", "512.00 MiB", "2.50 GiB"},
           {"TimeoutError: no answer after {}", "950ms", "1.2s"},
           {"{} error: no licence", "2026-03-12T09:14:07Z", "2026-04-01T23:59:59Z"},
           {"{} 2026 error: no licence", "Tue Mar 31 23:59:59", "Wed Apr  1 00:00:01"},
           {"FileNotFoundError: '/tmp/{}/a.bin'", "tmpqwertyui", "tmp_8x1k2ab"},
           {"FileNotFoundError: '/scratch/{}.npy'", "tmpqwertyui", "tmp_8x1k2ab"},
           {"FileNotFoundError: 'runs/a/trials/{}/model.pt'", "3fa9c2d41b07", "abcdefabcdef"},
           {"FileNotFoundError: 'wandb/run-20260312-{}/config.yaml'", "kqzxwmab", "3k9x2ab1"},
           {"RuntimeError: run {} has no summary", "3k9x2ab1", "p0qrstuv7"},
           {"RuntimeError: request {} was refused", "1b4e28ba-2fa1-11d2-883f-b9a761bde3fb",
            "deadbeef-aaaa-4bbb-8ccc-0123456789ab"},
           {"ConnectionError: {} refused", "10.0.0.7:40112", "10.0.3.21:401"},
           {"ConnectionError: {} refused", "gpu-a12:29500", "gpu-b3:29501"},
           {"ValueError: shard_{}.tar is empty", "0017", "0412"},
           {"ValueError: expected {} rows", "401", "503"},
           {"{}KeyError: 'lr'", " 3%|#   | 12/400 [00:01<00:40, 9.1it/s]",
            "97%|####| 390/400 [09:00<00:14, 1.4s/it]"},
           {long_message, "7", "1048576"}}) {
    EXPECT_TRUE(variants.are_alike()) << variants.message << ": " << variants.first;
  }
}

}  // namespace
}  // namespace onward
