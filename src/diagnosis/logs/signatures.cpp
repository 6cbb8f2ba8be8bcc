#include "diagnosis/logs/signatures.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/pattern.h"
#include "base/text.h"
#include "diagnosis/logs/cited_text.h"
#include "diagnosis/logs/out_of_memory.h"

namespace onward {
namespace {

// What launchers and loggers put before a line: `[rank3]:`, `(Worker pid=41)`, srun's `3:`, a time, a level
// with a time, a source position, and the margins of pytest and of exception groups.
constexpr std::string_view kLinePrefix =
    R"(^( ?(\[[^\]]*\]:?|\([^()]*pid=[^()]*\)|([A-Z]+ )?(\d{4}-)?\d\d-\d\d[ T]\d\d:[\d:.,]+Z?|[IWEF]\d{4} [\d:.]+( +\d+)?)"
    R"(|\S+\.\w+:\d+\]))+ ?|^ ?\d+: |^E {3,}|^ {2,}\| )";

// From such words to the end of its sentence, a line says what might be done or might happen, not what did.
constexpr std::string_view kAdvice =
    R"((?i)\b(consider|try|hint|tip|to (avoid|prevent)|if you|search for|(may|might|could|can) (cause|lead|result|run|hit|trigger|want))\b([^.]|\.\S)*)";

// A pattern, and the signature of the lines that match it.
struct SignatureRule {
  Signature signature;
  std::string_view pattern;
};

// These decide a line even if it has the words of an out-of-memory. The first that matches wins.
constexpr std::array kRulesBeforeMemory{
    SignatureRule{{Meaning::frame}, R"(^\s+File ".*", line \d+)"},
    // Source code, as tracebacks, pytest, Rich, IPython and compilers quote it.
    SignatureRule{
        {Meaning::hint},
        R"((^|: )\s+(raise|except|if|elif|assert) |^ {4,}((with|return|def|class|for|while) |[\w.\[\], ]+ = |[a-z_][\w.]*\(|[#@]|f?["']))"
        R"(|^> {3}|^│.*│$|^-*> +\d+ |^\s+\d+ +\| |^\+ +(where|and) |^\S+\.py:\d+: \w+$)"},
    // pytest's summary repeats an error, cut to the terminal's width.
    SignatureRule{{Meaning::follow_on}, R"(^(FAILED|ERROR) \S+::.*\.\.\.$)"},
    // An autotuner rejecting a kernel; TensorFlow warning or backing off; a clean health check.
    SignatureRule{{Meaning::detail},
                  R"(out of resource: |this is not a failure|(?i:uncorrectable.*[:=] *0$))"},
    SignatureRule{
        {Meaning::recovery},
        R"((?i)recover(ed|ing)? from (an? )?(oom|out.of.memory)|batch size \d+ failed, trying|falling back to (the )?cpu)"
        R"(|(retrying|trying again|continuing) with (a )?(smaller|batch|micro)|(reducing|halving) (the )?batch.size|skipping (this )?batch)"
        R"(|(\boom\b|out.of.memory|(fail|unable|cannot|n[o']t).*alloc|alloc.*fail))"
        R"(.*\b(retrying|fall(ing|s)? back|skipping|continuing|ignoring|retract))"},
    SignatureRule{{Meaning::handling}, R"(During handling of the above exception)"},
    SignatureRule{{Meaning::rethrow}, R"(was the direct cause of the following)"},
    SignatureRule{{Meaning::cleanup}, R"(Exception ignored (in|on|while)|Error in (atexit|sys\.excepthook))"},
    SignatureRule{{Meaning::heading}, R"(panicked at \S+:$|^Last error:$)"},
    SignatureRule{
        {Meaning::root_cause, Cause::host_memory, true},
        R"(Detected \d+ oom.kill event|task \d+: Out Of Memory|[Ee]xceeded (job |step )?memory limit|Out of memory: Kill(ed)? process|OOMKilled($|[^"=:]))"},
    SignatureRule{{Meaning::root_cause, Cause::scheduler, true},
                  R"(DUE TO (TIME LIMIT|PREEMPTION|JOB REQUEUE|NODE FAILURE))"},
    SignatureRule{
        {Meaning::root_cause, Cause::shared_memory},
        R"(insufficient shared memory|out of shared memory|shared memory\(shm\)|(/dev/shm|</torch_|shared memory).*No space left)"},
    SignatureRule{{Meaning::root_cause, Cause::disk_full}, R"(No space left on device|Disk quota exceeded)"},
    SignatureRule{
        {Meaning::root_cause, Cause::gpu},
        R"((?i)uncorrectable (ECC|NVLink) error|ECC_?UNCORRECTABLE|fallen off the bus|GPU is lost|GPU requires reset)"},
    SignatureRule{{Meaning::root_cause, Cause::port}, R"(EADDRINUSE|[Aa]ddress already in use)"},
    SignatureRule{
        {Meaning::device_error},
        R"(device-side assert triggered|\.cuh?:\d+: .*Assertion .* failed|illegal (memory access|instruction) was encountered)"
        R"(|: misaligned address|unspecified launch failure|CUDA_ERROR_(ILLEGAL_\w+|ASSERT|LAUNCH_FAILED)|Memory access fault by GPU)"},
    // These exceptions are bugs whatever their messages quote.
    SignatureRule{
        {Meaning::root_cause},
        R"((^|^FAILED \S+ - )((Key|Index|Attribute|Name|UnboundLocal|Type|Syntax|ModuleNotFound|FileNotFound)Error: |(AssertionError: )?assert ))"
        R"(|DID NOT RAISE|^AssertionError: .*(not raised|not found in|did not match| != ))"},
    SignatureRule{
        {Meaning::weak_root_cause, Cause::device_memory},
        R"((BLAS|DNN|SPARSE|SOLVER)_STATUS_\w*ALLOC(ATION)?_FAILED|FFT_ALLOC_FAILED|NVML_SUCCESS == r INTERNAL ASSERT FAILED.*CachingAllocator)"},
};

// These apply to a line that reports no shortage of memory. The first that matches wins.
constexpr std::array kRulesAfterMemory{
    SignatureRule{
        {Meaning::fault, Cause::network},
        R"(Watchdog caught collective operation timeout|NET/IB ?: Got completion from peer|Connection (reset|closed) by (remote )?peer)"
        R"(|ncclRemoteError|NCCL communicator was aborted|remote process exited|DistNetworkError|Timed out waiting \d+ms for)"},
    // A launcher's report of a process that crashed or was killed, and printed no error itself.
    SignatureRule{
        {Meaning::root_cause},
        R"((failed \(exitcode:|exits with return code =) -(4|8|9|11)\b|exited on signal (4|8|9|11)\b|terminated with signal SIG(ILL|FPE|KILL|SEGV))"},
    SignatureRule{{Meaning::self_kill}, R"(Received sigquit from a child)"},
    SignatureRule{
        {Meaning::follow_on},
        R"(ChildFailedError|CalledProcessError|Process(Raised|Exited)Exception|SignalException|DistBackendError|TuneError)"
        R"(|nccl(UnhandledCuda|System|Internal)Error|NCCL [Ee]rror|watchdog thread terminated|WorkerProc .*failed)"
        R"(|BrokenPipeError|BrokenProcessPool|EOFError$|CancelledError|PoisonError|DataLoader worker .*killed by signal|Engine ?[Cc]ore .*failed)"
        R"(|EngineDeadError|Caught \w+ in (DataLoader|replica|pin memory))"
        R"(|^((srun|slurmstepd): (error|Job step aborted)|make(\[\d+\])?: \*|ninja: build stopped|mpirun: )|terminate called|Aborted|job has been aborted|SIGABRT)"
        R"(|MPI_A(BORT|bort)|errorcode|^\S+ FAILED$|^Failures:$|first observed failure|^FAILED \S+::|Error executing job with overrides|Signal 15 \(SIGTERM\))"
        R"(|(?i:exit(ed|s)?( with)?( non-zero)?( exit| return)? ?(code|status)\W*([^0\W]|$))"
        // The line says that another process died, or that the cause is elsewhere in the log.
        R"(|\b(worker|thread|process|actor|child|engine|server)\b.*\b(died|is dead|(exited|terminated) (unexpectedly|abruptly)|unexpectedly (exit|terminat)))"
        R"(|(on|in) (one of the|another) (rank|process|worker))"
        R"(|\b(see|check|look at) [\w ]*(above|root cause)|(due to|because of) [\w ]*(previous|above|earlier) (error|exception)))"},
    // A tracker's closing summary, which looks like progress.
    SignatureRule{{Meaning::hint}, R"(^wandb: )"},
    // A metric that is called an error, or a count of none.
    SignatureRule{{Meaning::ordinary},
                  R"((?i)errors?( rate)?[ :=]+\d*\.\d+($|[ ,%e])|\b(errors|failures)[:=] ?0$)"},
    // A loader's reason, or a device that is missing, as it seems to be once it has failed to start.
    SignatureRule{
        {Meaning::vague_error},
        R"(^\S+: error (while )?loading [\w ]+: |Error: .*(no supported devices|Unable to initialize backend))"},
    // A client whose server has gone.
    SignatureRule{{Meaning::vague_error},
                  R"((Connect(ion(Refused)?|or)?|Disconnected|RemoteProtocol)Error: |RemoteDisconnected: )"},
    // An error of a general type that names a task, and at most its file, but no reason.
    SignatureRule{
        {Meaning::vague_error},
        R"((?i)(\b(Runtime|Value|Assertion)?(Error|Exception)|\bpanic|\bfatal|what\(\)): +()"
        R"(([\w-]+ ){0,3}(failed to|unable to|could ?n[o']t|cannot) (create|load|init|start|build|launch|run|set up|decode|eval|generate|execute))"
        R"([\w -]*(:? ["']?\S*[/.]\S+)?|[\w ]+ (failed|returned -?\d+)( to [\w ]+)?)[.!]?$)"},
    SignatureRule{
        {Meaning::root_cause},
        R"((^|[\s.:])(([A-Z]\w*)?(Error|Exception)|StopIteration|KeyboardInterrupt)(: |$)|Segmentation fault|Illegal instruction)"
        R"(|Bus error|Floating point exception|panicked at|^panic: |ERROR: \w+Sanitizer: |Assertion .* failed|what\(\): |Check failed: )"
        R"(|^(free|malloc|realloc|munmap_chunk)\(\): |double free or corruption|stack smashing|^(\S+: )?(?i:error|fatal( error)?): )"},
    SignatureRule{
        {Meaning::hint},
        R"(^[[:punct:]\s─-╿]*$|^Extension modules: |^Traceback |^Exception raised from |\(most recent call first\)|\b(may|might) be\b)"
        R"(|^(?i:(note|help|usage):|(please|set|see|use|run|re-?run|compile|to (debug|enable|append)|for (more|further|debugging|simplicity)) \D))"},
    // Indented lines, rules, warnings, and the frames of native stacks and of Go's dump.
    SignatureRule{{Meaning::detail},
                  R"(^(\s\s|\t| ?[|=*-]{2}| ?\||#\d+ )|(?i:\b(warning|traceback|frame #))|Warning)"
                  R"(|^(goroutine \d|created by |runtime stack:|[\w./*()]+\(.*\)$))"},
    SignatureRule{
        {Meaning::complaint},
        R"((?i)error|exception|fatal|panic|assert|abort|not found|no such|denied|fail|cannot|could not|unable to|invalid)"},
    SignatureRule{{Meaning::detail}, R"((?i)\b(signal|nccl))"},
};

// Holds a list of rules with their patterns compiled, and finds the first that matches a line.
class SignatureTable {
 public:
  explicit SignatureTable(std::span<const SignatureRule> rules) : rules_(rules) {
    for (const SignatureRule& rule : rules) patterns_.emplace_back(rule.pattern);
  }

  std::optional<Signature> find(std::string_view text) const {
    const auto found =
        std::ranges::find_if(patterns_, [&](const Pattern& pattern) { return pattern.is_in(text); });
    if (found == patterns_.end()) return std::nullopt;
    return rules_[found - patterns_.begin()].signature;
  }

 private:
  std::span<const SignatureRule> rules_;
  std::vector<Pattern> patterns_;
};

std::string without_line_prefix(std::string_view line) {
  static const Pattern prefix(kLinePrefix);
  return prefix.removed_from(line);
}

// `line` is `message` with its prefix, which has the logger's level.
std::optional<Signature> signature_of_shortage(std::string_view line, std::string_view message) {
  const auto shortage = memory_shortage_in(message);
  if (!shortage) return std::nullopt;
  // NCCL logs its fatal errors as `NCCL WARN`, which is left out here.
  static const Pattern info(R"((^|[\s\[])(I(\d{4})?[ \]]|INFO\b|DEBUG\b).*failed to allocate)"),
      warning(R"((^|[\s\[])W(\d{4})?[ \]:]|(?i:warning\b.*(memory|alloc))|(^|\[|=)WARN\b)");
  if (info.is_in(line)) return Signature{Meaning::detail};
  return Signature{warning.is_in(line) ? Meaning::warning : Meaning::root_cause, shortage->cause, false,
                   shortage->is_assumed};
}

// A progress bar does not count, because it is drawn once more as a failing program exits.
bool shows_progress(std::string_view message) {
  static const Pattern progress(R"((?i)\b(step|epoch|iter(ation)?)\b["':=# \[]*\d|loss["']?[ :=]+\d)");
  return progress.is_in(message) && !contains(message, "%|");
}

// Returns the signature of the line, taking all its words for the program's own.
Signature literal_signature_of(std::string_view line) {
  static const SignatureTable before_memory(kRulesBeforeMemory), after_memory(kRulesAfterMemory);
  static const Pattern advice(kAdvice);
  const std::string message = advice.removed_from(without_line_prefix(line));
  if (const auto signature = before_memory.find(message)) return *signature;
  if (const auto signature = signature_of_shortage(line, message)) return *signature;
  const Signature signature = after_memory.find(message).value_or(Signature{});
  return signature.meaning == Meaning::ordinary && shows_progress(message) ? Signature{Meaning::progress}
                                                                           : signature;
}

}  // namespace

Signature signature_of(std::string_view line) {
  const Signature literal = literal_signature_of(line);
  if (literal.cause == Cause::none) return literal;
  // If the cause survives, the whole line is the better judge of it: a quoted call may name the device.
  const std::string own_words = without_cited_text(line);
  const Signature own = own_words == line ? literal : literal_signature_of(own_words);
  return own.cause == Cause::none ? own : literal;
}

bool has_form_of_exception(std::string_view line) {
  static const Pattern exception(R"(^(([\w<>]+\.)+\w+|[A-Z][a-z]+[A-Z]\w*|[A-Z][a-z]+)(: \D|$))");
  return exception.is_in(without_line_prefix(line));
}

}  // namespace onward
