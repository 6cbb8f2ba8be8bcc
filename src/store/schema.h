#pragma once

#include "model/messages.h"
#include "store/codec.h"

// Gives the stored name of every record and field, once for both writing and reading. These names are the run
// format, so add new ones freely but never change one. Some differ from the names in the code for that
// reason, such as "life" for an epoch.
namespace onward::schema {

template <class Type>
inline constexpr std::string_view kType{};

#define ONWARD_FIELDS(Type) \
  template <class Field>    \
  void fields([[maybe_unused]] Field& field, [[maybe_unused]] Type& it)
#define ONWARD_RECORD(Type, name)                      \
  template <>                                          \
  inline constexpr std::string_view kType<Type>{name}; \
  ONWARD_FIELDS(Type)

ONWARD_FIELDS(ProcessId) {
  field("host", it.host);
  field("boot", it.boot);
  field("pid_namespace", it.pid_namespace);
  field("pid", it.pid);
  field("start_ticks", it.start_ticks);
}

ONWARD_FIELDS(TrialDef) {
  field("trial", it.id);
  field("scenario", it.scenario);
  field.json("params", it.params);
  field("repeat", it.repeat);
}

ONWARD_FIELDS(AttemptResult) {
  field("started_at_us", it.started_at);
  field("wall_us", it.wall);
  field("lasted_us", it.lasted);
  field("start_up_us", it.start_up);
  field("import_time_us", it.import_time);
  field("user_us", it.user);
  field("system_us", it.system);
  field("max_rss_bytes", it.max_rss_bytes);
  field("exit_code", it.exit_code);
  field("signal", it.signal);
  field("killed", it.killed);
  field("declared", it.declared);
  field("cause", it.cause);
  field("could_save", it.could_save);
  field("started_over", it.started_over);
  field("started_warm", it.started_warm);
  field("score_problem", it.score_problem);
  field("rank", it.rank);
  field("node", it.node);
  field("had_whole_job", it.had_whole_job);
  field("keeps_service", it.keeps_service);
  field("failed_service", it.failed_service);
  field("failing_gpus", it.failing_gpus);
  field("filled_gpus", it.filled_gpus);
  field("stdout_bytes", it.stdout_bytes);
  field("stderr_bytes", it.stderr_bytes);
  field("metrics_bytes", it.metrics_bytes);
  field("evidence", it.evidence);
  field("note", it.note);
}

ONWARD_FIELDS(Machine) {
  field("host", it.host);
  field("kernel", it.kernel);
  field("cpu_model", it.cpu_model);
  field("cpus", it.cpus);
  field("memory_bytes", it.memory_bytes);
  field("accelerator_model", it.accelerator_model);
}

ONWARD_FIELDS(GitState) {
  field("git_commit", it.git_commit);
  field("git_dirty", it.git_dirty);
  field("git_diff", it.git_diff);
  field("snapshot", it.snapshot);
}

ONWARD_FIELDS(Checkout) {
  field("revision", it.revision);
  field("root", it.root);
  field("directory", it.directory);
  fields(field, static_cast<GitState&>(it));
}

ONWARD_FIELDS(Gpu) {
  field("name", it.name);
  field("uuid", it.uuid);
  field("model", it.model);
  field("memory_bytes", it.memory_bytes);
  field("vendor", it.vendor);
}

ONWARD_FIELDS(Capacity) {
  field("cpus", it.cpus);
  field("cpu_limit", it.cpu_limit);
  field("memory_bytes", it.memory_bytes);
  field("gpus", it.gpus);
  field("cpu_model", it.cpu_model);
}

ONWARD_FIELDS(Allocation) {
  field("cpu_shares", it.needs.cpu_shares);
  field("gpu_shares", it.needs.gpu_shares);
  field("memory_bytes", it.needs.memory_bytes);
  field("ranks", it.needs.ranks);
  field("more_nodes", it.needs.more_nodes);
  field("node", it.node);
  field("alone", it.alone);
  field("cpus", it.cpus);
  field("gpus", it.gpus);
  field("accelerator_model", it.accelerator_model);
  field("service", it.service);
}

ONWARD_FIELDS(WorkerLocation) {
  field("process", it.process);
  field("accelerator_model", it.accelerator_model);
  field("job", it.job);
  field("node", it.node);
  field("gpus", it.gpus);
  field("capacity", it.capacity);
}

ONWARD_FIELDS(Pilot) {
  field("token", it.token);
  field("terms", it.terms);
  field("folder", it.folder);
  field("user", it.user);
  field("nodes", it.shape.nodes);
  field("cpus", it.shape.cpus);
  field("gpus", it.shape.gpus);
  field("memory_mib", it.shape.memory_mib);
  field("slots", it.shape.slots.count);
  field("whole_node", it.shape.slots.whole_node);
  field("joins", it.joins);
  field("cpu_shares", it.shape.cpu_shares);
  field("context", it.context);
  field("namespace", it.namespace_name);
  field("image", it.image);
}

ONWARD_FIELDS(WorkerEnding) {
  field("fate", it.reason);
  field("node", it.node);
  field("words", it.explanation);
}

ONWARD_FIELDS(CheckpointFile) {
  field("name", it.name);
  field("bytes", it.bytes);
  field("ends", it.sum);
}

ONWARD_FIELDS(Checkpoint) {
  field("path", it.path);
  field("step", it.step);
  field("elapsed_us", it.elapsed);
  field("files", it.files);
}

ONWARD_FIELDS(StepScore) {
  field("step", it.step);
  field("value", it.value);
}

ONWARD_FIELDS(StepBudget) {
  field("steps", it.steps);
  field("stop_step", it.stop_step);
  field("keep", it.keep);
}

ONWARD_FIELDS(CheckpointRules) {
  field("expected", it.expected);
  field("watch", it.watch);
  field("complete_when", it.complete_when);
  field("wait_us", it.wait);
}

ONWARD_FIELDS(ClassifyRule) {
  field("match", it.match);
  field("status", it.status);
}

ONWARD_FIELDS(CommandText) {
  field("script", it.script);
  field("arguments", it.arguments);
}

ONWARD_FIELDS(ArgsRules) {
  field("style", it.style);
  field("omit", it.omit);
}

ONWARD_FIELDS(BaseConfig) {
  field("name", it.name);
  field("text", it.text);
  field("left_out", it.left_out);
  field("templates", it.templates);
}

ONWARD_FIELDS(Collector) {
  field("file", it.file);
  field("in_checkpoint_dir", it.is_in_checkpoint_dir);
  field("stream", it.stream);
  field("format", it.format);
  field("step", it.step_key);
}

ONWARD_FIELDS(MetricPattern) {
  field("metric", it.metric);
  field("regex", it.expression);
  field("stream", it.stream);
}

ONWARD_FIELDS(ServiceSpec) {
  field("command", it.command);
  field("ready", it.ready);
  field("warmup", it.warmup);
  field("timeout_us", it.timeout);
  field("env", it.env);
}

ONWARD_FIELDS(LaunchSpec) {
  field("command", it.command);
  field("before", it.before);
  field("after", it.after);
  field("env", it.env);
  field("service", it.service);
  field("spec_dir", it.spec_dir);
  field("seed", it.seed);
  field("timeout_us", it.timeout);
  field("stall_timeout_us", it.stall_timeout);
  field("grace_us", it.grace);
  field("telemetry_interval_us", it.telemetry_interval);
  field("classify", it.classify);
  field("accepts_oom_on_filled_gpu", it.accepts_oom_on_filled_gpu);
  field("makes_folders", it.makes_folders);
  field("checkpoints", it.checkpoints);
  field("resume_args", it.resume_args);
  field("args", it.args);
  field("config", it.config);
  field("trainer", it.trainer);
  field("preload", it.preload);
  field("could_preload", it.could_preload);
  field("reuse", it.reuse);
  field("is_test_suite", it.is_test_suite);
  field("test_selection", it.test_selection);
  field("function", it.function);
  field("snapshot", it.snapshot);
  field("snapshot_of", it.snapshot_of);
  field("collect", it.collect);
  field("patterns", it.patterns);
  field("objective", it.objective);
  field("score", it.score);
  field("interval", it.interval);
  field("burn_in", it.burn_in);
  field("rungs", it.rungs);
}

ONWARD_FIELDS(Shard) {
  field("index", it.index);
  field("count", it.count);
}

ONWARD_FIELDS(SpecSource) {
  field("name", it.name);
  field("text", it.text);
  field("overrides", it.overrides);
  field("tables", it.tables);
  field("parsed_tables", it.parsed_tables);
  field("collected_tests", it.collected_tests);
  field("function", it.function);
  field("configs", it.configs);
  field("file_hashes", it.file_hashes);
  field("hardware", it.hardware);
  field("revisions", it.revisions);
  field("git", it.git);
  field("shard", it.shard);
}

// The journal

ONWARD_RECORD(SegmentHeader, "header") {
  field("format", it.format);
  field("version", it.version);
  field("life", it.epoch);
  field("owner", it.owner);
  field("seals_at", it.seals_at);
  field("replaces_all", it.replaces_all);
  field("folder", it.folder);
}

ONWARD_RECORD(SpecRecorded, "spec") { fields(field, it.source); }

ONWARD_RECORD(RunStarted, "run_started") {
  field("at_us", it.at);
  field("version", it.version);
  field("directory", it.directory);
  field("scenarios", it.scenarios);
  field("machine", it.machine);
  field("capacity", it.capacity);
  field("checkouts", it.checkouts);
  field("snapshot_of", it.snapshot_of);
  fields(field, static_cast<GitState&>(it));
}

ONWARD_RECORD(GitChanged, "git_changed") {
  field("at_us", it.at);
  fields(field, static_cast<GitState&>(it));
}

ONWARD_RECORD(RunEnded, "run_ended") {
  field("at_us", it.at);
  field("exit_code", it.exit_code);
}

ONWARD_RECORD(WorkerAdded, "worker_added") {
  field("worker", it.worker);
  fields(field, static_cast<WorkerLocation&>(it));
  field("pilot", it.pilot);
  field("folder", it.folder);
  field("backend", it.backend);
}

ONWARD_RECORD(WorkerArrived, "worker_arrived") {
  field("worker", it.worker);
  fields(field, it.location);
}

ONWARD_RECORD(WorkerLeaving, "worker_leaving") { field("worker", it.worker); }

ONWARD_RECORD(WorkerGone, "worker_gone") {
  field("worker", it.worker);
  field("died", it.died);
  field("ending", it.ending);
}

ONWARD_RECORD(Assigned, "assigned") {
  fields(field, it.trial);
  field("attempt", it.attempt);
  field("worker", it.worker);
  field("ticket", it.ticket);
  field("retries", it.retries.failure);
  field("oom_retries", it.retries.oom);
  field("warmup", it.warmup);
  field("grant", it.allocation);
  fields(field, it.budget);
}

ONWARD_RECORD(Started, "started") {
  field("trial", it.trial);
  field("at_us", it.at);
}

ONWARD_RECORD(Saved, "saved") {
  field("trial", it.trial);
  fields(field, it.checkpoint);
}

ONWARD_RECORD(Discarded, "discarded") {
  field("trial", it.trial);
  field("path", it.path);
  field("damaged", it.damaged);
}

ONWARD_RECORD(Extended, "extended") {
  field("trial", it.trial);
  field("steps", it.steps);
}

ONWARD_RECORD(Suggested, "suggested") {
  field("study", it.study);
  field("index", it.index);
  field("space", it.space);
  field.json("drawn", it.drawn);
  field.json("constants", it.constants);
}

ONWARD_RECORD(Marked, "marked") {
  field("trial", it.trial);
  fields(field, it.mark);
}

ONWARD_RECORD(Halted, "halted") {
  field("trial", it.trial);
  field("status", it.status);
  field("reason", it.reason);
  field("rung", it.rung);
}

ONWARD_RECORD(Scored, "scored") {
  field("trial", it.trial);
  field("by", it.by);
  field("value", it.value);
  field("status", it.status);
  field("evidence", it.evidence);
  field("rung", it.rung);
  field("other_values", it.other_values);
  field("excesses", it.excesses);
}

ONWARD_RECORD(Shortlisted, "shortlisted") {
  field("scenario", it.scenario);
  field("basis", it.basis);
  field("cells", it.cells);
}

ONWARD_RECORD(RepeatAdded, "repeat_added") {
  fields(field, it.trial);
  field("margin", it.margin);
}

ONWARD_RECORD(Ranked, "ranked") {
  field("trial", it.trial);
  field("step", it.step);
  field("due_at", it.due_at);
  field("since", it.since);
}

ONWARD_RECORD(Exploited, "exploited") {
  field("trial", it.trial);
  field.json("params", it.params);
  field("donor", it.donor);
  field("path", it.path);
}

ONWARD_RECORD(Warmed, "warmed") { field("trial", it.trial); }

ONWARD_RECORD(Released, "released") { field("trial", it.trial); }

ONWARD_RECORD(Ended, "ended") {
  field("trial", it.trial);
  field("attempt", it.attempt);
  field("status", it.status);
  field("trial_status", it.trial_status);
  field("faulty_gpus", it.faulty_gpus);
  fields(field, it.result);
}

ONWARD_RECORD(TeardownFailed, "teardown_failed") {
  field("trial", it.trial);
  field("was", it.was);
  field("evidence", it.evidence);
}

ONWARD_RECORD(Skipped, "skipped") {
  fields(field, it.trial);
  field("reason", it.reason);
  field("because_of", it.because_of);
}

ONWARD_RECORD(Cancelled, "cancelled") { fields(field, it.trial); }

ONWARD_RECORD(Reopened, "reopened") {
  field("trial", it.trial);
  field("from_scratch", it.from_scratch);
}

ONWARD_RECORD(Kept, "kept") {
  fields(field, it.trial);
  field("was", it.was);
}

// Orders

ONWARD_RECORD(LaunchSpecOrder, "recipe") {
  field("recipe_id", it.launch_spec_id);
  field("directory", it.directory);
  fields(field, it.launch_spec);
}

ONWARD_RECORD(RunOrder, "run") {
  field("ticket", it.ticket);
  fields(field, it.trial);
  field("attempt", it.attempt);
  field("recipe_id", it.launch_spec_id);
  field("warmup", it.warmup);
  field("grant", it.allocation);
  fields(field, it.budget);
  field("checkpoints", it.checkpoints);
  field("expected_us", it.expected);
  field("has_retry", it.has_retry);
  field("is_retry", it.is_retry);
  field("known_failure", it.known_failure);
  field("master_address", it.master.address);
  field("master_port", it.master.port);
}

ONWARD_RECORD(ReleaseOrder, "release") {
  field("through", it.through);
  field("known", it.known);
}

ONWARD_RECORD(CancelOrder, "cancel") {
  field("ticket", it.ticket);
  field("status", it.status);
}

ONWARD_RECORD(LeaveOrder, "leave") {
  field("force", it.force);
  field("hurry", it.hurry);
  field("preempted", it.preempted);
  field("cause", it.cause);
  field("lost_node", it.has_lost_node);
}

ONWARD_RECORD(FollowOrder, "follow") { field("attempt", it.attempt); }

ONWARD_RECORD(SlotOrder, "slot") { field("worker", it.worker); }

// Reports

ONWARD_RECORD(ArrivedReport, "arrived") { fields(field, it.location); }

ONWARD_RECORD(KilledReport, "killed") { field("explanation", it.explanation); }

ONWARD_RECORD(StartedReport, "started") {
  field("ticket", it.ticket);
  field("at_us", it.at);
}

ONWARD_RECORD(SavedReport, "saved") {
  field("ticket", it.ticket);
  field("number", it.number);
  fields(field, it.checkpoint);
}

ONWARD_RECORD(MarkReport, "mark") {
  field("ticket", it.ticket);
  fields(field, it.mark);
}

ONWARD_RECORD(TeardownReport, "teardown_failed") {
  field("trial", it.trial);
  field("attempt", it.attempt);
  field("evidence", it.evidence);
}

ONWARD_RECORD(DamageReport, "damage") {
  field("ticket", it.ticket);
  field("path", it.path);
  field("how", it.how);
}

ONWARD_RECORD(WarmedReport, "warmed") { field("ticket", it.ticket); }

ONWARD_RECORD(EndedReport, "ended") {
  field("ticket", it.ticket);
  field("suspicion", it.blame_score);
  fields(field, it.result);
}

ONWARD_RECORD(ReleasedReport, "released") { field("through", it.through); }

ONWARD_RECORD(LeavingReport, "leaving") { field("fault", it.fault); }

ONWARD_RECORD(HeartbeatReport, "heartbeat") {}

// Requests

ONWARD_RECORD(StopRequest, "stop") {
  field("life", it.epoch);
  field("force", it.force);
}

ONWARD_RECORD(CancelRequest, "cancel") { fields(field, it.trial); }

// Notices

ONWARD_RECORD(Waiting, "waiting") {
  field("trial", it.trial);
  field("waits_for", it.waits_for);
}

}  // namespace onward::schema
