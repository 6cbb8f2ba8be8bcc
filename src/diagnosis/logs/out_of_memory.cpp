#include "diagnosis/logs/out_of_memory.h"

#include <algorithm>
#include <array>

#include "base/pattern.h"
#include "base/text.h"

namespace onward {
namespace {

// These words are removed before a line is matched, because they do not say that memory ran out.
constexpr std::string_view kNoShortage =
    // A guess or a condition, to the end of its sentence.
    R"((?i)\b((may|might|could) (be|have|indicate|mean)|maybe|perhaps|possibl[ey]|probably|likely|potential|usually|often)"
    R"(|if|whether|in case|avoids?|avoiding|prevents?|without|expected)\b([^.:]|[.:]\S)*)"
    // A denial, a setting or a counter.
    R"(|\b(no|not|never)( an?| run| ran)? (\w+ )?out.of.memory|[\w-]*(out.?of.?memory|oomkilled)\w*["']? ?[=:] ?(true|false|none|0)\b)"
    R"(|out.of.memory (errors|retries|events|count)[=:] ?\d)"
    // A name that a compiler, a linker or a loader did not find.
    R"(|\bundefined(:| symbol| reference).*)"
    // A limit that more memory does not lift.
    R"(|cannot allocate memory in static TLS|allocat\w+ (\w+ )?shared memory|unable to create (new )?native thread)";

// An allocation that failed for another reason, such as a size that overflowed.
constexpr std::string_view kOtherReason =
    R"((?i)allocate( -\d|[^:]*: [^:]*\b(invalid|negative|unsupported|not (supported|permitted)|denied)\b))";

// These say that memory ran out wherever they stand.
constexpr std::string_view kStatedShortage =
    // The name of an exception or of an error code.
    R"((^|[\s.:('])(\w*OutOf\w*Memory(Error|Exception)|_?(Array|Arrow)?MemoryError)($|[:(])|\bbad_alloc\b|\bENOMEM\b)"
    R"(|[A-Z]_OUT_OF_(DEVICE_|HOST_)?MEMORY|ErrorOutOf\w*Memory|ErrorMemoryAllocation|\bOutOfMemory\b)"
    // An allocation that failed. Its object must be memory, not a port or a node.
    R"(|(?i:(fail(ed|ure)?|unable|cannot|can't|could ?n[o']t|error)( to| while| when)? (\w+ )?(re|m|c)?alloc(ate|ating)?\b)"
    R"([^:;]*(\b(memory|buffer|tensor|vector of size|array|heap)\b|\d ?(bytes|[KMGT]i?B)\b))"
    R"(|(memory|buffer) allocation( of [\w. ]+)? (has )?fail|\b(m|c|re)alloc(\(\w*\)| of size \d+)? failed($|[.:,]| for))"
    R"(|Failed to CUDA (host )?[cm]?alloc|memory (\w+ )?failed to allocate|memory exhausted|OOM when allocating)"
    R"(|insufficient memory for the Java|not reserve enough space for .*heap)"
    R"(|(CUDA|HIP|XPU|NPU|MPS backend|GPU|heap) out of memory|out of memory (allocating|(while |when )?trying to allocate))"
    R"(|(^|: +|\(|')out of (\w+ )?memory\b))"
    // ROCm's libraries, and its runtime when it has run out of resources with under 1 GB free.
    R"(|miopenStatusAllocFailed|rocblas_status_memory_error|MIOpen Error: .*Memory not available to allocate)"
    R"(|HSA_STATUS_ERROR_OUT_OF_RESOURCES.*Available Free mem : \d{1,3} MB)"
    // A server whose cache does not fit, and a search for a batch size that found none.
    R"(|No available memory for the cache blocks|larger than the (available KV cache memory|maximum number of tokens that can be stored))"
    R"(|Free memory on device .* is less than|No executable batch size found)";

// These also occur in ordinary prose, so they count only in a line that reports an error.
constexpr std::string_view kPlainShortage =
    R"((?i)\bout.of.(\w+ )?memory\b|(not enough|n't enough|not have enough|insufficient) (\w+ ){0,2}(memory|VRAM)\b|low on memory)"
    R"(|(requires|needs) more (\w+ )?memory|exceeds (the )?(\w+ )?(available|free) (\w+ )?memory|memory limit (\w+ )?exceeded)";
constexpr std::string_view kReportsError =
    R"((?i)error|exception|fatal|fail|panic|abort|what\(\)|\[E\]|^(not enough|insufficient))";

// The host's memory is looked for first, since a GPU's library also allocates there.
constexpr std::string_view kHostMemory =
    R"((?i)CPUAllocator|allocator (mkl)?cpu|\bCPU(_\w+)? (buffer|memory)|backend_cpu|(host|system|pinned)[ _]?(memory|alloc|buffer))"
    R"(|MallocHost|node running low|java\.lang\.|\bheap\b|Errno 12|(?-i:Cannot allocate memory)|_ArrayMemoryError)"
    R"(|RESOURCE_EXHAUSTED: Out of memory allocating)";
constexpr std::string_view kDeviceMemory =
    R"((?i)cuda|\b(gpus?|hip|xpu|npu|tpu|mps|hbm|vram|rocm|metal|sycl|opencl|nccl|rmm|device)\b|gpu_?memory|GPU_\d|device_?memory)"
    R"(|miopen|rocblas|HSA_STATUS|HIP_ERROR)"
    R"(|vulkan|\b(rocm|sycl)\d|thrust|parallel_for|RESOURCE.?EXHAUSTED|OOM when allocating|tensorrt|\btactic\b|Error Code \d+: OutOfMemory)"
    R"(|(?-i:\b(hip|cu|vk)[A-Z])|cupy|torch\.OutOfMemoryError|(^|\s)OutOfMemoryError($|:)|for requested buffer|^failed to allocate memory$)"
    R"(|KV cache memory|in KV cache|cache blocks|executable batch size|prefill|decode out of|alloc_req_slots|RuntimeError: Not enough memory\.)";

}  // namespace

std::optional<MemoryShortage> memory_shortage_in(std::string_view line) {
  if (!may_mention_oom(line)) return std::nullopt;
  static const Pattern no_shortage(kNoShortage), other_reason(kOtherReason), stated(kStatedShortage),
      plain(kPlainShortage), reports_error(kReportsError), host(kHostMemory), device(kDeviceMemory);
  const std::string claim = no_shortage.removed_from(line);
  if (other_reason.is_in(claim)) return std::nullopt;
  if (!stated.is_in(claim) && !(plain.is_in(claim) && reports_error.is_in(claim))) return std::nullopt;
  if (host.is_in(claim)) return MemoryShortage{Cause::host_memory, false};
  if (device.is_in(claim)) return MemoryShortage{Cause::device_memory, false};
  return MemoryShortage{Cause::host_memory, true};
}

bool may_mention_oom(std::string_view text) {
  constexpr std::array kParts{"memory", "alloc", "oom",    "enomem",           "vram",
                              "heap",   "cache", "trying", "executable batch", "free mem"};
  const std::string lowered = lower(text);
  return std::ranges::any_of(kParts, [&](std::string_view part) { return contains(lowered, part); });
}

}  // namespace onward
