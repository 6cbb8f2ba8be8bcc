#include <gtest/gtest.h>

#include "diagnosis/logs/log_diagnosis.h"
#include "diagnosis/outcome.h"

// The logs here are our own writing, after what each stack prints.
namespace onward {
namespace {

// A message as the end of a rank's traceback, after some training and a progress bar that it cuts short.
std::string in_a_log(const std::string& message) {
  return "loading shards: 100%|##########| 4/4\nstep 10 loss 2.31\n\r\x1b[32m 3%|#   | 11/400\x1b[0m\r 3%|#  "
         " | 12/400"
         "[rank7]: Traceback (most recent call last):\n"
         "[rank7]:   File \"/srv/train.py\", line 88, in <module>\n"
         "[rank7]:     loss = model(batch).loss\n"
         "[rank7]: \x1b[31m" +
         message + "\x1b[0m\n";
}

const std::string kLauncherFarewell =
    R"(W0312 09:14:07.552 api.py:897] Sending process 4121 closing signal SIGTERM
E0312 09:14:08.019 api.py:869] failed (exitcode: 1) local_rank: 7 (pid: 4128) of binary: /usr/bin/python3
Traceback (most recent call last):
  File "/usr/lib/python3/torch/distributed/launcher/api.py", line 264, in launch_agent
    raise ChildFailedError(
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
============================================================
train.py FAILED
Root Cause (first observed failure):
[0]:
  exitcode  : 1 (pid: 4128)
  error_file: <N/A>
============================================================
srun: error: n1: task 0: Exited with exit code 1
make: *** [Makefile:4: train] Error 1
)";

const std::string kCudaOom =
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB. GPU 0 has a total capacity of "
    "79.11 GiB. "
    "If reserved but unallocated memory is large try setting "
    "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True to avoid fragmentation.";
const std::string kGlooReset =
    "RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:534] Read error [127.0.0.1]:4521: "
    "Connection reset by peer";

// Both streams at one moment.
Diagnosis diagnose(const std::string& err, const std::string& out, bool crashed) {
  return onward::diagnose(Log{{err}}, Log{{out}}, crashed);
}

std::string repeated(std::string_view lines) {
  std::string text;
  for (int i = 0; i < 200; ++i) text += lines;
  return text;
}

void expect_cause(Cause cause, const Strings& messages) {
  for (const std::string& message : messages) {
    for (const std::string& log : {in_a_log(message), in_a_log(message) + kLauncherFarewell}) {
      const Diagnosis on_stderr = diagnose(log, "epoch 1\n", false);
      EXPECT_EQ(on_stderr.cause, cause) << message;
      EXPECT_TRUE(contains(on_stderr.line, message.substr(0, 200))) << on_stderr.line;
      EXPECT_EQ(diagnose("", log, false).cause, cause) << message;
    }
    EXPECT_EQ(mention_of_oom(in_a_log(message)).has_value(), is_out_of_memory(cause)) << message;
  }
}

TEST(Diagnosis, DeviceMemory) {
  expect_cause(
      Cause::device_memory,
      {kCudaOom,
       "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 896.00 MiB.",
       "RuntimeError: HIP error: out of memory",
       "hipMalloc returned hipErrorOutOfMemory",
       "E external/xla/rocm_driver.cc:601] failed to allocate 7.35GiB: HIP_ERROR_OutOfMemory",
       "RuntimeError: CUDA error: HIPBLAS_STATUS_ALLOC_FAILED when calling `hipblasCreate(handle)`",
       "RuntimeError: miopenStatusAllocFailed",
       "RuntimeError: rocBLAS error: rocblas_status_memory_error",
       "MIOpen Error: handlehip.cpp:70: Memory not available to allocate buffer: 655360000",
       "rocdevice.cpp:3582: Queue aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES: Code: 0x1008 "
       "Available Free mem : 52 MB",
       "RuntimeError: XPU out of memory. Tried to allocate 2.00 GiB.",
       "RuntimeError: MPS backend out of memory (MPS allocated: 17.02 GB, max allowed: 18.13 GB).",
       "RuntimeError: CUDA error: out of memory",
       "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
       "RuntimeError: cuDNN error: CUDNN_STATUS_ALLOC_FAILED",
       "n1:4121:4190 [0] include/alloc.h:178 NCCL WARN Cuda failure 'out of memory'",
       "n1:4121:4190 [0] enqueue.cc:1402 NCCL WARN Cuda failure 2 'out of memory'",
       "n1:4121:4190 [0] include/alloc.h:185 NCCL WARN Failed to CUDA calloc 6291456 bytes",
       "jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate "
       "8589934592 bytes.",
       "XlaRuntimeError: XLA:TPU compile permanent error. Ran out of memory in memory space hbm. Used 17.2G "
       "of 15.7G hbm.",
       "ResourceExhaustedError: OOM when allocating tensor with shape[64,512,56,56] and type float",
       "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 25,600,000 bytes (allocated so far: 0 "
       "bytes).",
       "[E:onnxruntime:, bfc_arena.cc:376] Failed to allocate memory for requested buffer of size 1073741824",
       "ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization`.",
       "ValueError: 16.0 GiB KV cache is needed, which is larger than the available KV cache memory (3.2 "
       "GiB).",
       "pycuda._driver.MemoryError: cuMemAlloc failed: out of memory",
       "bench.cu:41: cudaErrorMemoryAllocation",
       "CUDA out of memory. Consider reducing batch size.",
       "May 12 09:14:07 Could not load the model: CUDA out of memory",
       "ValueError: The model's max seq len (32768) is larger than the maximum number of tokens that can be "
       "stored in KV cache (9120).",
       "tensorflow.python.framework.errors_impl.ResourceExhaustedError: {{function_node __wrapped__Mul}} "
       "failed to allocate memory [Op:Mul]",
       "RuntimeError: No executable batch size found, reached zero."});
}

TEST(Diagnosis, RocmOutOfResourcesIsAShortageOnlyWithLittleMemoryFree) {
  const std::string abort =
      ":0:rocdevice.cpp :2993: 81 us: Callback: Queue 0x7f00 aborting with error : "
      "HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed to allocate the necessary resources. This error "
      "may also occur when the core runtime library needs to spawn threads. Code: 0x1008 Available Free mem "
      ": ";
  const auto cause_with = [&](const std::string& free) {
    return diagnose(abort + free + " MB\nFatal Python error: Aborted\n", "", false).cause;
  };
  EXPECT_EQ(cause_with("0"), Cause::device_memory);
  EXPECT_EQ(cause_with("61440"), Cause::none);
}

TEST(Diagnosis, HostMemory) {
  expect_cause(Cause::host_memory,
               {"RuntimeError: [enforce fail at alloc_cpu.cpp:117] err == 0. DefaultCPUAllocator: can't "
                "allocate memory: you tried to allocate 4000000000000 bytes.",
                "MemoryError",
                "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 745. GiB for an array with "
                "shape (100000000000,)",
                "terminate called after throwing an instance of 'std::bad_alloc'",
                "memory allocation of 1099511627776 bytes failed",
                "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space",
                "fatal error: runtime: out of memory",
                "# There is insufficient memory for the Java Runtime Environment to continue.",
                "OSError: [Errno 12] Cannot allocate memory",
                "slurmstepd: error: Detected 1 oom_kill event in StepId=41.0. Some of the step tasks have "
                "been OOM Killed.",
                "slurmstepd: error: Detected 2 oom-kill event(s) in StepId=41.batch cgroup.",
                "srun: error: n1: task 0: Out Of Memory",
                "slurmstepd: error: Job 41 exceeded memory limit (2101248 > 2048000), being killed"});
}

TEST(Diagnosis, Infrastructure) {
  expect_cause(Cause::network, {"[E ProcessGroupNCCL.cpp:563] [Rank 7] Watchdog caught collective operation "
                                "timeout: WorkNCCL(SeqNum=91, OpType=ALLREDUCE)",
                                "n1:4121:4190 [0] transport/net_ib.cc:1295 NCCL WARN NET/IB : Got completion "
                                "from peer 10.0.0.2<40112> with error 12",
                                kGlooReset});
  expect_cause(Cause::gpu, {"RuntimeError: CUDA error: uncorrectable ECC error encountered",
                            "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."});
  expect_cause(Cause::port, {"torch.distributed.DistNetworkError: The server socket has failed to listen. "
                             "port: 29500, name: EADDRINUSE",
                             "OSError: [Errno 98] Address already in use"});
  for (const char* why : {"TIME LIMIT", "PREEMPTION", "JOB REQUEUE", "NODE FAILURE"}) {
    const std::string line = fmt::format(
        "slurmstepd: error: *** STEP 41.0 ON n1 CANCELLED AT 2026-03-12T09:14:07 DUE TO {} ***", why);
    expect_cause(Cause::scheduler, {line});
    EXPECT_EQ(diagnose(line + "\n" + in_a_log("KeyError: 'step'"), "", true).cause, Cause::scheduler);
  }
  expect_cause(Cause::disk_full, {"OSError: [Errno 28] No space left on device: 'checkpoint.pt'"});
  expect_cause(Cause::shared_memory,
               {"ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient "
                "shared memory (shm).",
                "RuntimeError: unable to write to file </torch_41_77_0>: No space left on device (28)"});
}

TEST(Diagnosis, WhatOnlyLooksLikeOutOfMemory) {
  for (const char* line :
       {"OutOfMemoryError: out of resource: triton_mm Required: 131072 Hardware limit:101376 Reducing block "
        "sizes may help.",
        "triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 163840, Hardware "
        "limit: 101376.",
        "W bfc_allocator.cc:296] Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.10GiB. The "
        "caller indicates that this is not a failure, but it may be slow.",
        "2026-03-12 09:14:07.55: I tensorflow/stream_executor/cuda/cuda_driver.cc:739] failed to allocate "
        "4.00G (4294967296 bytes) from device: CUDA_ERROR_OUT_OF_MEMORY: out of memory",
        "I0312 09:14:07.55 4121 cuda_driver.cc:739] failed to allocate 4.00G (4294967296 bytes) from device: "
        "CUDA_ERROR_OUT_OF_MEMORY",
        "Hint: to avoid CUDA out of memory, lower the batch size",
        "Long sequences may cause CUDA out of memory errors",
        "AttributeError: module 'torch' has no attribute 'OutOfMemoryError'",
        "Picked up JAVA_TOOL_OPTIONS: -XX:+HeapDumpOnOutOfMemoryError",
        "grpc: RESOURCE_EXHAUSTED: Quota exceeded for allocation of addresses",
        "Volatile uncorrectable ECC errors: 0", "    except torch.cuda.OutOfMemoryError:"}) {
    EXPECT_EQ(diagnose(line, "", false).cause, Cause::none) << line;
    EXPECT_FALSE(mention_of_oom(line)) << line;
  }
}

TEST(Diagnosis, AnOomThatWasSurvivedExplainsNothingLater) {
  for (const std::string& later :
       {std::string("WARNING | attempting to recover from OOM in forward/backward pass\n"),
        std::string("Batch size 16 failed, trying batch size 8\n"), repeated("step 7 loss 1.9\n"),
        repeated("step 7 val_error 0.2\n"), repeated("epoch 3 Error: 0.25\n"), in_a_log("KeyError: 'labels'"),
        in_a_log("StopIteration"), in_a_log("EOFError: Ran out of input"),
        std::string("free(): invalid pointer\n"),
        std::string("E0312 09:14:08.019 api.py:869] failed (exitcode: -11) local_rank: 0 (pid: 4121)\n"),
        std::string("error: no such data set\n"),
        std::string("bench: k.cpp:9: Assertion `n > 0' failed.\n")}) {
    EXPECT_EQ(diagnose(in_a_log(kCudaOom) + later, "", false).cause, Cause::none) << later;
    EXPECT_EQ(diagnose(in_a_log(kCudaOom) + later + in_a_log(kCudaOom), "", false).cause,
              Cause::device_memory)
        << later;
  }
  EXPECT_EQ(diagnose(in_a_log(kCudaOom), "", true).cause, Cause::none);
  EXPECT_EQ(diagnose(in_a_log("KeyError: 'labels'"), kCudaOom, false).cause, Cause::none);
}

TEST(Diagnosis, TheRootCauseComesAheadOfWhatFollowsFromIt) {
  for (const std::string& later :
       {in_a_log(kGlooReset),
        "\nDuring handling of the above exception, another exception occurred:\n" +
            in_a_log("RuntimeError: cleanup"),
        "Exception ignored in: <function Engine.__del__>\n" + in_a_log("AttributeError: no engine"),
        in_a_log("subprocess.CalledProcessError: Command 'python' returned non-zero exit status 1."),
        in_a_log("RuntimeError: Engine core initialization failed. See root cause above."),
        std::string("ERROR: benchmark failed\n"), std::string("Hint: try reducing the batch size\n"),
        in_a_log("Exception: WorkerProc initialization failed due to an exception in a background process."),
        in_a_log("torch.distributed.DistNetworkError: failed to recv, got 0 bytes"),
        in_a_log("RuntimeError: NCCL Error 6: remote process exited or there was a network error"),
        in_a_log("RuntimeError: [unbound_buffer.cc:81] Timed out waiting 1800000ms for recv operation to "
                 "complete"),
        in_a_log("ray.tune.error.TuneError: ('Trials did not complete', [train_0])"),
        "Error in atexit._run_exitfuncs:\n" + in_a_log("ValueError: I/O operation on closed file"),
        repeated("goroutine 7 [select]:\nmain.(*Pool).work(0xc000010000, {0x1, 0x2})\n\t/srv/pool.go:31 "
                 "+0x4d\ncreated by main.main in goroutine 1\n")}) {
    EXPECT_EQ(diagnose(in_a_log(kCudaOom) + later, "", false).cause, Cause::device_memory) << later;
  }
  for (const std::string& log : {in_a_log("KeyError: 'labels'") + in_a_log(kGlooReset),
                                 in_a_log(kGlooReset) + in_a_log("KeyError: 'labels'")}) {
    const Diagnosis found = diagnose(log + kLauncherFarewell, "", false);
    EXPECT_EQ(found.cause, Cause::none);
    EXPECT_EQ(found.line, "[rank7]: KeyError: 'labels'");
  }
}

TEST(Diagnosis, WhatTheOtherStreamSaysClearlyLaterCounts) {
  const Instant later{std::chrono::seconds(1)};
  const Log oom{{in_a_log(kCudaOom)}};
  const std::string steps = repeated("step 7 loss 1.9\n");
  EXPECT_EQ(onward::diagnose(oom, {{steps, later}}, false).line, "step 7 loss 1.9");
  EXPECT_EQ(onward::diagnose({{kGlooReset}}, {{steps, later}}, false).cause, Cause::none);
  EXPECT_EQ(onward::diagnose(oom, {{"KeyError: 'labels'\n", later}}, false).line, "KeyError: 'labels'");
  EXPECT_EQ(onward::diagnose({{"Error: no plugin\n"}}, {{kCudaOom, later}}, false).cause,
            Cause::device_memory);
  // As when a buffer is flushed at the exit.
  EXPECT_EQ(onward::diagnose(oom, {{steps}}, false).cause, Cause::device_memory);
  EXPECT_EQ(onward::diagnose(oom, {{steps}, {"cleaning up\n", later}}, false).cause, Cause::device_memory);
}

TEST(Diagnosis, NcclsOwnErrorsDoNotHideAFault) {
  for (const char* later : {"RuntimeError: NCCL error: unhandled system error",
                            "  what():  [Rank 7] NCCL watchdog thread terminated with exception"}) {
    EXPECT_EQ(diagnose(in_a_log(kGlooReset) + later, "", false).cause, Cause::network) << later;
  }
}

TEST(Diagnosis, AFailedAllocationAfterADeviceAssertionIsAnIndexBug) {
  const std::string assertion =
      "Indexing.cu:1289: indexSelectLargeIndex: block: [4,0,0], thread: [31,0,0] Assertion `srcIndex < "
      "srcSelectDimSize` failed.";
  const Diagnosis found = diagnose(
      assertion + "\n" +
          in_a_log(
              "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
      "", false);
  EXPECT_EQ(found.cause, Cause::none);
  EXPECT_EQ(found.line, assertion);
}

TEST(Classify, EachCauseHasItsStatus) {
  const auto status = [](Cause cause) {
    return classify({.wall = Duration(1), .exit_code = 1, .cause = cause});
  };
  for (const Cause cause : {Cause::device_memory, Cause::host_memory}) EXPECT_EQ(status(cause), Status::oom);
  for (const Cause cause : {Cause::network, Cause::gpu, Cause::port, Cause::scheduler}) {
    EXPECT_EQ(status(cause), Status::interrupted);
  }
  for (const Cause cause : {Cause::none, Cause::shared_memory, Cause::disk_full}) {
    EXPECT_EQ(status(cause), Status::failed);
  }
}

}  // namespace
}  // namespace onward
