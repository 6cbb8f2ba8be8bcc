#include "core/signatures.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/pattern.h"
#include "base/text.h"

namespace onward {
namespace {

struct Entry {
  Signature signature;
  std::string_view pattern;
};

// The first that matches decides, so what only looks like a failure comes before the real thing.
constexpr std::array kEntries{
    // An autotuner rejecting a kernel; TensorFlow warning or backing off; advice, and source lines in
    // tracebacks.
    Entry{
        {Meaning::detail},
        R"(out of resource: |this is not a failure|(^|\s)I(\d{4})? .*failed to allocate .*CUDA_ERROR_OUT_OF_MEMORY)"
        R"(|(^|: )\s+(raise|except|if|elif|assert) |(?i:(to (avoid|prevent)|may|might|could|if you) .{0,40}(out.of.memory|\boom\b)))"},
    Entry{
        {Meaning::recovery},
        R"((?i)recover(ed|ing)? from (an? )?(oom|out.of.memory)|batch size \d+ failed, trying)"
        R"(|(retrying|trying again|continuing) with (a )?(smaller|batch|micro)|(reducing|halving) (the )?batch.size|skipping (this )?batch)"},
    Entry{
        {Meaning::chain},
        R"(During handling of the above exception|was the direct cause of the following|Exception ignored in)"},

    Entry{
        {Meaning::root_cause, Cause::host_memory, true},
        R"(Detected \d+ oom.kill event|task \d+: Out Of Memory|[Ee]xceeded (job |step )?memory limit|Out of memory: Kill(ed)? process|OOMKilled)"},
    Entry{{Meaning::root_cause, Cause::scheduler, true},
          R"(DUE TO (TIME LIMIT|PREEMPTION|JOB REQUEUE|NODE FAILURE))"},
    Entry{
        {Meaning::root_cause, Cause::shared_memory},
        R"(insufficient shared memory|out of shared memory|(/dev/shm|</torch_|shared memory segment).*No space left)"},
    Entry{{Meaning::root_cause, Cause::disk_full}, R"(No space left on device|Disk quota exceeded)"},
    Entry{
        {Meaning::root_cause, Cause::gpu},
        R"((?i)uncorrectable (ECC|NVLink) error|ECC_?UNCORRECTABLE|fallen off the bus|GPU is lost|GPU requires reset)"},
    Entry{{Meaning::root_cause, Cause::port}, R"(EADDRINUSE|[Aa]ddress already in use)"},
    Entry{{Meaning::device_assertion}, R"(device-side assert|\.cuh?:\d+: .*Assertion .* failed)"},

    Entry{
        {Meaning::root_cause, Cause::host_memory},
        R"(DefaultCPUAllocator: (can't allocate|not enough) memory|((^|[^.\w])MemoryError|_ArrayMemoryError)($|:)|std::bad_alloc)"
        R"(|memory allocation of \d+ bytes failed|java\.lang\.OutOfMemoryError|runtime: out of memory|Cannot allocate memory)"
        R"(|JavaScript heap out of memory|cannot allocate (vector of size|\d+ bytes)|memory exhausted)"},
    Entry{
        {Meaning::root_cause, Cause::device_memory},
        R"((?i)(CUDA|HIP|XPU|NPU|MPS backend)( error:)? out of memory|Cuda failure (\d+ )?'out of memory'|Failed to CUDA (host )?[cm]?alloc)"
        R"(|RESOURCE_EXHAUSTED: .*(out of memory|allocat)|Ran out of memory in memory space|OOM when allocating tensor)"
        R"(|Out of memory allocating [\d,]+ bytes|Failed to allocate memory for requested buffer|No available memory for the cache blocks)"
        R"(|larger than the available KV cache memory|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory)"
        R"(|OutOfMemoryError|((cuda|hip)Malloc|cuMemAlloc).*out of memory|(cuda|hip) (runtime )?error.*out of memory)"},
    Entry{{Meaning::weak_root_cause, Cause::device_memory},
          R"((CUBLAS|CUDNN|CUSPARSE|CUSOLVER)_STATUS_ALLOC_FAILED|CUFFT_ALLOC_FAILED)"},
    Entry{{Meaning::root_cause, Cause::host_memory},
          R"((?i)(error|fatal).{0,20}: out of memory|^out of memory\b)"},

    Entry{
        {Meaning::fault, Cause::network},
        R"(Watchdog caught collective operation timeout|NET/IB ?: Got completion from peer|Connection (reset|closed) by (remote )?peer)"
        R"(|ncclRemoteError|NCCL communicator was aborted)"},
    Entry{
        {Meaning::follow_on},
        R"(ChildFailedError|CalledProcessError|Process(Raised|Exited)Exception|SignalException|DistBackendError|ncclUnhandledCudaError)"
        R"(|BrokenPipeError|BrokenProcessPool|EOFError|DataLoader worker .*(exited unexpectedly|killed by signal)|Engine ?[Cc]ore .*failed)"
        R"(|EngineDeadError|Caught \w+ in (DataLoader|replica)|^(srun|make(\[\d+\])?|mpirun): |terminate called|Aborted|SIGABRT)"
        R"(|(?i:exit(ed)?( with)?( non-zero)?( exit)? ?(code|status)|error: [\w ]+ failed\.?$))"},
    Entry{
        {Meaning::root_cause},
        R"((^|[\s.:])([A-Z]\w*)?(Error|Exception)(: |$)|Segmentation fault|Illegal instruction|Bus error|Floating point exception)"
        R"(|panicked at|^panic: |Assertion .* failed|what\(\): |Check failed: |^(?i:error|fatal( error)?): )"},
    Entry{
        {Meaning::detail},
        R"(^(\[[^\]]*\]:?)*(\s\s|\t| ?[|=*-]{2}| ?\|)|(?i:error|exception|traceback|warning|fail|signal|frame #|goroutine |nccl))"},
};

}  // namespace

Signature signature_of(std::string_view line) {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> compiled;
    compiled.reserve(kEntries.size());
    for (const Entry& entry : kEntries) compiled.emplace_back(entry.pattern);
    return compiled;
  }();
  const auto found =
      std::ranges::find_if(patterns, [&](const Pattern& pattern) { return pattern.is_in(line); });
  return found == patterns.end() ? Signature{} : kEntries[found - patterns.begin()].signature;
}

bool may_mention_oom(std::string_view text) {
  constexpr std::array kParts{"of memory", "of_memory", "memoryerror", "memory limit", "memory exh",
                              "cache",     "oom",       "alloc",       "trying"};
  const std::string lowered = lower(text);
  return std::ranges::any_of(kParts, [&](std::string_view part) { return contains(lowered, part); });
}

}  // namespace onward
