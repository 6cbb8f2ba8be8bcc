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
    // An autotuner rejecting a kernel; TensorFlow warning or backing off; source lines; a clean health check.
    Entry{
        {Meaning::detail},
        R"(out of resource: |this is not a failure|(^|\s)I(\d{4})? .*failed to allocate .*CUDA_ERROR_OUT_OF_MEMORY)"
        R"(|(^|: )\s+(raise|except|if|elif|assert) |(?i:uncorrectable.*[:=] *0$))"},
    Entry{
        {Meaning::recovery},
        R"((?i)recover(ed|ing)? from (an? )?(oom|out.of.memory)|batch size \d+ failed, trying)"
        R"(|(retrying|trying again|continuing) with (a )?(smaller|batch|micro)|(reducing|halving) (the )?batch.size|skipping (this )?batch)"},
    Entry{
        {Meaning::chain},
        R"(During handling of the above exception|was the direct cause of the following|Exception ignored in|Error in atexit)"},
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
        R"(|JavaScript heap out of memory|cannot allocate (vector of size|\d+ bytes)|memory exhausted)"
        R"(|insufficient memory for the Java Runtime)"},
    Entry{
        {Meaning::root_cause, Cause::device_memory},
        R"((?i)(CUDA|HIP|XPU|NPU|MPS backend)( error:)? out of memory|Cuda failure (\d+ )?'out of memory'|Failed to CUDA (host )?[cm]?alloc)"
        R"(|RESOURCE_EXHAUSTED: .*(out of memory|(to|error) allocat)|Ran out of memory in memory space|OOM when allocating tensor)"
        R"(|Out of memory allocating [\d,]+ bytes|Failed to allocate memory for requested buffer|No available memory for the cache blocks)"
        R"(|larger than the (available KV cache memory|maximum number of tokens that can be stored in KV cache))"
        R"(|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory|No executable batch size found)"
        R"(|(^|[\s.])OutOfMemoryError($|:)|ResourceExhaustedError.*failed to allocate memory|^failed to allocate memory$)"
        R"(|((cuda|hip)Malloc|cuMemAlloc).*out of memory|(cuda|hip) (runtime )?error.*out of memory)"},
    Entry{{Meaning::weak_root_cause, Cause::device_memory},
          R"((CUBLAS|CUDNN|CUSPARSE|CUSOLVER)_STATUS_ALLOC_FAILED|CUFFT_ALLOC_FAILED)"},
    Entry{{Meaning::root_cause, Cause::host_memory},
          R"((?i)(error|fatal).{0,20}: out of memory|^out of memory\b)"},
    Entry{
        {Meaning::fault, Cause::network},
        R"(Watchdog caught collective operation timeout|NET/IB ?: Got completion from peer|Connection (reset|closed) by (remote )?peer)"
        R"(|ncclRemoteError|NCCL communicator was aborted|remote process exited|DistNetworkError|Timed out waiting \d+ms for)"},
    // torchrun's word on the first rank to end, which crashed without a word of its own.
    Entry{{Meaning::root_cause}, R"(failed \(exitcode: -(4|8|11)\))"},
    Entry{
        {Meaning::follow_on},
        R"(ChildFailedError|CalledProcessError|Process(Raised|Exited)Exception|SignalException|DistBackendError|TuneError)"
        R"(|nccl(UnhandledCuda|System|Internal)Error|NCCL [Ee]rror|watchdog thread terminated|WorkerProc .*failed)"
        R"(|BrokenPipeError|BrokenProcessPool|EOFError$|DataLoader worker .*(exited unexpectedly|killed by signal)|Engine ?[Cc]ore .*failed)"
        R"(|EngineDeadError|Caught \w+ in (DataLoader|replica)|^(srun|make(\[\d+\])?|mpirun): |terminate called|Aborted|SIGABRT)"
        R"(|(?i:exit(ed)?( with)?( non-zero)?( exit)? ?(code|status)|error: [\w ]+ failed\.?$))"},
    // A metric that is called an error.
    Entry{{Meaning::ordinary}, R"((?i)errors?( rate)?[ :=]+\d*\.\d+($|[ ,%e]))"},
    Entry{
        {Meaning::root_cause},
        R"((^|[\s.:])(([A-Z]\w*)?(Error|Exception)|StopIteration|KeyboardInterrupt)(: |$)|Segmentation fault|Illegal instruction)"
        R"(|Bus error|Floating point exception|panicked at|^panic: |Assertion .* failed|what\(\): |Check failed: )"
        R"(|^(free|malloc|realloc|munmap_chunk)\(\): |double free or corruption|stack smashing|^(?i:error|fatal( error)?): )"},
    // Indented lines, rules, words of trouble, and the frames of Go's dump.
    Entry{
        {Meaning::detail},
        R"(^(\[[^\]]*\]:?)*(\s\s|\t| ?[|=*-]{2}| ?\|)|Error|Exception|(?i:\b(error|exception|traceback|warning|fail|signal|frame #|nccl)))"
        R"(|^(goroutine \d|created by |runtime stack:|[\w./*()]+\(.*\)$))"},
};

// From such words to the end of its sentence, a line tells what might be done or might happen, not what did.
constexpr std::string_view kAdvice =
    R"((?i)\b(consider|try|hint|tip|to (avoid|prevent)|if you|(may|might|could|can) (cause|lead|result|run|hit|trigger|want))\b([^.]|\.\S)*)";

}  // namespace

Signature signature_of(std::string_view line) {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> compiled;
    compiled.reserve(kEntries.size());
    for (const Entry& entry : kEntries) compiled.emplace_back(entry.pattern);
    return compiled;
  }();
  static const Pattern advice(kAdvice);
  const std::string told = advice.removed_from(line);
  const auto found =
      std::ranges::find_if(patterns, [&](const Pattern& pattern) { return pattern.is_in(told); });
  return found == patterns.end() ? Signature{} : kEntries[found - patterns.begin()].signature;
}

bool may_mention_oom(std::string_view text) {
  constexpr std::array kParts{
      "of memory", "of_memory", "memoryerror", "memory limit",        "memory exh",      "cache",
      "oom",       "alloc",     "trying",      "insufficient memory", "executable batch"};
  const std::string lowered = lower(text);
  return std::ranges::any_of(kParts, [&](std::string_view part) { return contains(lowered, part); });
}

}  // namespace onward
