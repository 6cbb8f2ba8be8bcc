#include <fmt/core.h>
#include <gtest/gtest.h>

#include "diagnosis/logs/log_diagnosis.h"

// Logs of several lines, which are our own writing in the shape that each program prints. In each, `>>>`
// marks the line that must be the evidence.
namespace onward {
namespace {

void expect_verdict(Cause cause, const std::string& marked_log) {
  const size_t mark = marked_log.find(">>>");
  ASSERT_NE(mark, std::string::npos) << marked_log;
  const std::string evidence = tidy_line(marked_log.substr(mark + 3, marked_log.find('\n', mark) - mark - 3));
  const std::string log = replace_all(marked_log, ">>>", "");
  for (const Diagnosis& found : {onward::diagnose({{log}}, {}, false), diagnose({}, {{log}}, false)}) {
    EXPECT_EQ(kCauseNames[static_cast<size_t>(found.cause)], kCauseNames[static_cast<size_t>(cause)]) << log;
    EXPECT_EQ(found.line, evidence) << log;
  }
  if (is_out_of_memory(cause)) {
    EXPECT_TRUE(mention_of_oom(log)) << log;
  }
}

void expect_verdicts(Cause cause, const Strings& marked_logs) {
  for (const std::string& log : marked_logs) expect_verdict(cause, log);
}

const std::string kFrames = R"(Traceback (most recent call last):
  File "/srv/train.py", line 88, in <module>
    main()
)";
const std::string kTorchOom = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.00 GiB.\n";
const std::string kCudaHints = R"(
Search for `cudaErrorMemoryAllocation' in https://docs.nvidia.com/cuda/cuda-runtime-api/ for more information.
CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace below might be incorrect.
For debugging consider passing CUDA_LAUNCH_BLOCKING=1
Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.
)";
const std::string kHydraHint =
    "\n\nSet the environment variable HYDRA_FULL_ERROR=1 for a complete stack trace.\n";
const std::string kPeerReset =
    "[rank0]: RuntimeError: [gloo/transport/tcp/pair.cc:537] Read error [10.0.0.2]:2322: Connection reset by "
    "peer\n";

std::string torchrun_report(int rank, int code) {
  return fmt::format(R"(E0312 09:14:08.019 63 api.py:869] failed (exitcode: {1}) local_rank: {0} (pid: 64)
{2}torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
============================================================
train.py FAILED
Root Cause (first observed failure):
[0]:
  rank      : {0} (local_rank: {0})
  exitcode  : {1} (pid: 64)
  error_file: <N/A>
  traceback : To enable traceback see: https://pytorch.org/docs/stable/elastic/errors.html
============================================================
)",
                     rank, code, kFrames);
}

TEST(WholeLogs, AHintIsNeverTheEvidence) {
  expect_verdict(Cause::device_memory,
                 kFrames + ">>>torch.AcceleratorError: CUDA error: out of memory" + kCudaHints);
  expect_verdict(Cause::gpu, ">>>RuntimeError: CUDA error: uncorrectable ECC error encountered" + kCudaHints);
  expect_verdicts(
      Cause::none,
      {kFrames + ">>>RuntimeError: CUDA error: invalid device ordinal" + kCudaHints,
       kFrames + ">>>data.BadShard: shard 3 is empty" + kHydraHint,
       ">>>Could not override 'lr'.\nTo append to your config use +lr=1\nKey 'lr' is not in struct" +
           kHydraHint,
       R"(>>>Fatal Python error: Aborted

Current thread 0x00007f01f2490b80 (most recent call first):
  File "/srv/errors.py", line 1 in fail

Extension modules: numpy._core._multiarray_umath, yaml._yaml, scipy.special._ufuncs_error (total: 3)
)",
       R"(thread 'main' panicked at src/main.rs:4:9:
>>>the list of shards is empty
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
)",
       kFrames + ">>>KeyError: 'lr'\nException ignored in: <function Pool.__del__>\n" + kFrames +
           "OSError: handle is closed\n"});
}

TEST(WholeLogs, AVagueErrorDoesNotHideItsCause) {
  const std::string cuda_malloc =
      ">>>ggml_backend_cuda_buffer_type_alloc_buffer: allocating 2048.00 MiB on device 0: cudaMalloc failed: "
      "out of memory\n"
      "llama_kv_cache_init: failed to allocate buffer for kv cache\n";
  for (const char* wrapper :
       {"ValueError: Failed to create llama_context",
        "ValueError: Failed to load model from file: /models/a.gguf",
        "panic: unable to load model: /models/blobs/sha256-9801", "main: error: unable to load model",
        "RuntimeError: Engine process failed to start. See stack trace for the root cause.",
        "RuntimeError: llama_decode returned -2", "aiohttp.ServerDisconnectedError: Server disconnected",
        "HorovodInternalError: Horovod has been shut down. This was caused by an exception on one of the "
        "ranks.",
        "wandb: Run summary:\nwandb: epoch 3\nwandb: ERROR failed to upload",
        "RuntimeError: Pin memory thread exited unexpectedly",
        "RuntimeError: Server process terminated unexpectedly",
        "ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.",
        "XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed. Look at the errors above "
        "for more details."}) {
    expect_verdict(Cause::device_memory, cuda_malloc + kFrames + wrapper);
    expect_verdict(Cause::none, fmt::format("{0}>>>KeyError: 'rope_theta'\n{0}{1}", kFrames, wrapper));
  }
  expect_verdict(Cause::none, ">>>llama_model_load: error loading model: unknown architecture\n" + kFrames +
                                  "ValueError: Failed to load model from file: a.gguf");
  expect_verdict(Cause::network, ">>>" + kPeerReset + "RuntimeError: Failed to initialize the process group");
  expect_verdict(Cause::none, "loading\n>>>ValueError: Failed to create llama_context");
}

TEST(WholeLogs, AFailureToStartADeviceKeepsItsReason) {
  expect_verdict(Cause::device_memory,
                 ">>>E0312 09:14:07.55 41 platform_util.cc:279] Failed to create stream executor for device "
                 "CUDA:0: : CUDA_ERROR_OUT_OF_MEMORY: out of memory\n" +
                     kFrames +
                     "jax.errors.JaxRuntimeError: INTERNAL: no supported devices found for platform CUDA\n");
  const std::string nccl_error =
      "[rank0]: torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:93\n[rank0]: Last error:\n";
  expect_verdict(Cause::none, nccl_error + ">>>[rank0]: Duplicate GPU detected : rank 0 and rank 1\n" +
                                  torchrun_report(0, 1));
  expect_verdict(Cause::network,
                 ">>>" + kPeerReset + nccl_error + "[rank0]: socketPollConnect: no route to host\n");
}

TEST(WholeLogs, ALaunchersWordIsTheEvidenceOnlyIfNothingElseIs) {
  expect_verdicts(
      Cause::none,
      {"make: Entering directory '/srv'\nsetup exited with code 0\n./bench\n>>>make: *** [Makefile:4: run] "
       "Error 1",
       ">>>sh: 1: ./bench: not found\nmake: *** [Makefile:4: run] Error 127",
       "srun: job 41 queued and waiting for resources\n>>>srun: error: n1: task 0: Exited with exit code 1"});
}

TEST(WholeLogs, ATracebackIsReadThroughItsPrefix) {
  for (const std::string prefix :
       {"(APIServer pid=42) ", "(EngineCore_0 pid=43) ERROR 08-26 09:12:15 [core.py:700] ",
        "ERROR 04-15 00:31:11 worker_base.py:574] ", "3: ", "[rank1]: "}) {
    std::string log = fmt::format(">>>{}{}", prefix, kTorchOom);
    for (int i = 0; i < 80; ++i) {
      log += fmt::format("{0}  File \"/srv/engine.py\", line 7, in start\n{0}    self.start()\n{0}    ^^^^\n",
                         prefix);
    }
    expect_verdict(Cause::device_memory, log + prefix + "RuntimeError: Engine process failed to start");
  }
}

TEST(WholeLogs, AVagueErrorDoesNotHideACauseOnTheOtherStream) {
  const Instant later{std::chrono::seconds(3)};
  const std::string vague = "RuntimeError: Failed to start the server\n";
  EXPECT_EQ(onward::diagnose({{vague, later}}, {{kTorchOom}}, false).cause, Cause::device_memory);
  EXPECT_EQ(onward::diagnose({{kTorchOom}}, {{vague, later}}, false).cause, Cause::device_memory);
  const std::string at_shutdown =
      "Exception ignored in: <function Pool.__del__>\nOSError: handle is closed\n";
  EXPECT_EQ(onward::diagnose({{at_shutdown, later}}, {{kTorchOom}}, false).cause, Cause::device_memory);
  // Here the trial worked on between the two.
  EXPECT_EQ(onward::diagnose({{vague, later}}, {{kTorchOom + "step 1\n"}}, false).cause, Cause::none);
  EXPECT_EQ(onward::diagnose({{kTorchOom}, {vague, later}}, {{"step 1\n", later}}, false).line, trim(vague));
}

TEST(WholeLogs, AParentThatKillsItselfLeavesItsChildsCause) {
  const std::string log =
      kTorchOom +
      "[2026-03-03 03:53:36] Received sigquit from a child process. It usually means the child failed.\n";
  EXPECT_EQ(onward::diagnose({{log}}, {}, true).cause, Cause::device_memory);
}

TEST(WholeLogs, APeersBrokenConnectionDoesNotHideABug) {
  expect_verdicts(Cause::none,
                  {">>>  what():  [PG ID 0 Rank 1] Process group watchdog thread terminated with exception: "
                   "CUDA error: an illegal memory access was encountered" +
                       kCudaHints +
                       "[rank0]:[W ProcessGroupNCCL.cpp:1659] Failed to check the \"should dump\" flag on "
                       "TCPStore, with error: Connection reset by peer",
                   kFrames + ">>>BadShard: shard 3 is empty\n" + kPeerReset + torchrun_report(1, 1),
                   ">>>[ERROR] could not read shard 3\n" + kPeerReset + torchrun_report(1, 1),
                   kPeerReset + ">>>" + torchrun_report(1, -9),
                   kPeerReset + ">>>mpirun noticed that process rank 1 with PID 7 on node n1 exited on "
                                "signal 11 (Segmentation fault).",
                   kPeerReset + ">>>[2026-03-12 09:14:08,019] [ERROR] [launch.py:321:sigkill_handler] "
                                "['python'] exits with return code = -11"});
  expect_verdict(Cause::network, ">>>" + kPeerReset + torchrun_report(0, 1));
  expect_verdict(Cause::network,
                 ">>>[rank0]:[E ProcessGroupNCCL.cpp:563] Watchdog caught collective operation timeout\n" +
                     torchrun_report(0, -6));
}

TEST(WholeLogs, TheDevicesMemory) {
  expect_verdicts(
      Cause::device_memory,
      {">>>RuntimeError: CUDA driver error: out of memory",
       ">>>Kokkos ERROR: HIP memory space failed to allocate",
       ">>>Error: Warmup(Generation(\"Not enough memory to handle 1024 prefill tokens.\"))",
       ">>>RuntimeError: Triton Error [CUDA]: out of memory",
       ">>>RuntimeError: Native API failed. Native API returns: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)",
       ">>>RuntimeError: NVML_SUCCESS == r INTERNAL ASSERT FAILED at "
       "\"../c10/cuda/CUDACachingAllocator.cpp\":830, please report a bug to PyTorch.",
       ">>>RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.",
       ">>>RuntimeError: Prefill out of memory. Try to lower your batch size.\nTry to allocate 8192 tokens.",
       ">>>RuntimeError: Decode out of memory. Try to lower your batch size.",
       ">>>ValueError: Free memory on device (3.22/4.0 GiB) on startup is less than desired GPU memory "
       "utilization (0.9, 3.6 GiB).",
       ">>>MemoryError: std::bad_alloc: out_of_memory: CUDA error at: rmm/mr/device/cuda_memory_resource.hpp",
       ">>>xgboost.core.XGBoostError: Memory allocation error on worker 0: std::bad_alloc: "
       "cudaErrorMemoryAllocation: out of memory\n- Free memory: 1131\n",
       "terminate called after throwing an instance of 'thrust::system::system_error'\n>>>  what():  "
       "parallel_for failed: out of memory",
       ">>>ERROR: LoadError: Out of GPU memory trying to allocate 2.000 GiB\nStacktrace:\n  [1] alloc",
       R"(ggml_vulkan: Requested buffer size exceeds device memory allocation limit: ErrorOutOfDeviceMemory
>>>alloc_tensor_range: failed to allocate Vulkan0 buffer of size 2819260416
main: error: unable to load model)",
       R"(>>>[11/22/2026-13:40:47] [E] Error[1]: [defaultAllocator.cpp::allocate::31] Error Code 1: Cuda Runtime (out of memory)
[11/22/2026-13:40:47] [W] [TRT] Requested amount of GPU memory (15485030400 bytes) could not be allocated.
[11/22/2026-13:40:47] [E] Engine could not be created from network
&&&& FAILED TensorRT.trtexec)",
       R"(    def test_forward():
>       model(batch)
>>>E       RuntimeError: CUDA error: out of memory

test_model.py:6: RuntimeError
=========================== short test summary info ============================
FAILED test_model.py::test_forward - RuntimeError: CUDA error: out of m...
============================== 1 failed in 0.04s ===============================)"});
}

TEST(WholeLogs, TheHostsMemory) {
  expect_verdicts(
      Cause::host_memory,
      {">>>ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.",
       ">>>jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory allocating 4398046511104 bytes.",
       ">>>ResourceExhaustedError: OOM when allocating tensor with shape[9,9] on /job:localhost/device:CPU:0 "
       "by allocator cpu",
       ">>>Error: model requires more system memory (9.1 GiB) than is available (4.0 GiB)",
       ">>>RuntimeError: Native API returns: 38 (UR_RESULT_ERROR_OUT_OF_HOST_MEMORY)",
       ">>>OSError: [Errno 12] Cannot allocate memory: '/usr/local/cuda/bin/nvcc'",
       ">>>ERROR: LoadError: OutOfMemoryError()",
       "Error occurred during initialization of VM\n>>>Could not reserve enough space for 8388608KB object "
       "heap",
       R"(ggml_backend_cpu_buffer_type_alloc_buffer: failed to allocate buffer of size 437944320
>>>llama_model_load: error loading model: unable to allocate CPU buffer)"});
}

TEST(WholeLogs, ABugThatMentionsMemoryIsNotOutOfMemory) {
  expect_verdicts(
      Cause::none,
      {">>>ImportError: libgomp.so.1: cannot allocate memory in static TLS block",
       ">>>KeyError: 'CUDA out of memory'", ">>>RuntimeError: Failed to allocate buffer: invalid argument",
       "CUDA out of memory errors: 0\n>>>the score is too low",
       ">>>ERROR on proc 1: Failed to allocate -156019200 bytes for array x",
       ">>>==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000014\n==41==ABORTING",
       ">>>FileNotFoundError: [Errno 2] No such file or directory: 'logs/CUDA out of memory.txt'",
       ">>>RuntimeError: the kernel gave no result, possibly because the GPU is out of memory",
       ">>>RuntimeError: the shapes differ; this is not an out of memory error",
       ">>>RuntimeError: failed to allocate a port for the server",
       ">>>RuntimeError: Native API returns: 40 (UR_RESULT_ERROR_OUT_OF_RESOURCES)",
       ">>>RuntimeError: Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)",
       ">>>E       Failed: DID NOT RAISE MemoryError", ">>>prompt 7: what does it mean to run out of memory?",
       "    message = \"CUDA out of memory\"\n>>>the check did not pass",
       ">>>RuntimeError: CUDA error: an illegal memory access was encountered\n" + kFrames +
           "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"});
}

TEST(WholeLogs, ACompilersErrorIsNotOutOfMemory) {
  expect_verdicts(Cause::none,
                  {R"(alloc.cpp: In function ‘void f(std::bad_alloc&)’:
>>>alloc.cpp:3:14: error: ‘bad_alloc’ is not a member of ‘std’
    3 |   throw std::bad_alloc();
      |              ^~~~~~~~~
      |              bad_alloc
alloc.cpp:1:1: note: ‘std::bad_alloc’ is defined in header ‘<new>’
make: *** [Makefile:4: bench] Error 1)",
                   R"(>>>cuda/k.cu(12): error: identifier "cudaErrorMemoryAllocation" is undefined
      case cudaErrorMemoryAllocation:
           ^
1 error detected in the compilation of "cuda/k.cu".)",
                   ">>>k.c:9:10: error: use of undeclared identifier 'ENOMEM'",
                   ">>>k.cpp:9:1: error: static assertion failed: bad_alloc must be caught",
                   ">>>ld.lld: error: undefined symbol: std::bad_alloc::~bad_alloc()",
                   ">>>error[E0599]: no variant named `OutOfMemory` found for enum `Failure`"});
  expect_verdict(Cause::host_memory, ">>>cc1plus: out of memory allocating 65536 bytes");
  expect_verdict(Cause::device_memory, ">>>bench.cu:41: error: cudaErrorMemoryAllocation");
}

TEST(WholeLogs, TextThatAProgramCitesIsNoCause) {
  expect_verdicts(
      Cause::none,
      {kFrames + ">>>ValueError: could not convert string to float: 'CUDA out of memory'",
       ">>>ValueError: invalid literal for int() with base 10: b'CUDA out of memory. Try a smaller batch.'",
       ">>>ValueError: 'CUDA out of memory' is not a valid Status",
       ">>>RuntimeError: bad label \"No space left on device\"",
       ">>>ValueError: unknown topic 'Connection reset by peer'", ">>>Prompt: " + kTorchOom,
       ">>>INFO:root:prompt 3: fix this: " + kTorchOom, ">>>[rank0]: User: " + kTorchOom,
       ">>>[prompt] " + kTorchOom, "Prompt:\n>>>" + kTorchOom,
       ">>>Why does it say " + kTorchOom.substr(0, 42) + "?",
       R"(>>>{"id": 7, "device": "cuda", "prompt": "RuntimeError: CUDA out of memory"})"});
  expect_verdict(Cause::device_memory, "Prompt: hello\n>>>" + kTorchOom);
}

TEST(WholeLogs, AnErrorsOwnMessageMayBeInQuotes) {
  expect_verdicts(
      Cause::device_memory,
      {">>>RuntimeError: Worker failed with error 'CUDA out of memory. Tried to allocate 2 GiB', please "
       "check",
       ">>>the trial ended with OutOfMemoryError('CUDA out of memory.')",
       ">>>RuntimeError: Failed to load the model: 'CUDA out of memory'",
       R"(>>>{"level": "error", "msg": "CUDA out of memory"})", ">>>\tdetails = \"CUDA out of memory\"",
       ">>>\"cudaMalloc(&p, n)\" failed: out of memory", ">>>cudaMalloc at k.cu:12 gave 'out of memory'",
       ">>>the model's weights don't fit: CUDA out of memory",
       ">>>Error while processing the prompt: CUDA out of memory",
       ">>>Processed prompts:   0%|     | 0/1 [00:00<?, ?it/s]" + kTorchOom});
}

TEST(WholeLogs, ABugAfterASurvivedOomIsNotOutOfMemory) {
  const std::string handled = kFrames + kTorchOom +
                              "\nDuring handling of the above exception, another exception occurred:\n\n" +
                              kFrames;
  expect_verdicts(
      Cause::none,
      {kTorchOom + "step 1 loss 2.3\n>>>RuntimeError: Failed to load the checkpoint",
       kTorchOom + "step 1 loss 2.3\n>>>cp: cannot stat 'model.pt': No such file or directory",
       kTorchOom + kFrames + ">>>RuntimeError: Failed to load the checkpoint: its version is 3",
       kTorchOom + kFrames + ">>>data.BadShard: shard 3 is empty",
       kTorchOom + ">>>eval.py: error: unrecognized arguments: --fast",
       "CUDA out of memory, falling back to chunks\n>>>the score is too low",
       "WARNING: failed to allocate 512.00 MB of pinned memory: out of memory\n>>>ValueError: Failed to load "
       "model from file: a.gguf",
       "warning: failed to mlock 4096-byte buffer: Cannot allocate memory\n>>>the prompt is too long",
       "retrying with a smaller batch\n" + handled + ">>>KeyError: 'lr'"});
  EXPECT_EQ(
      onward::diagnose({{handled + "KeyError: 'lr'"}}, {{"retrying with a smaller batch\n"}}, false).line,
      "KeyError: 'lr'");
}

}  // namespace
}  // namespace onward
