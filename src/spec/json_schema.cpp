#include "spec/json_schema.h"

#include "spec/yaml.h"

namespace onward {
namespace {

// Null stands for an absent key, and an item for a list of one. A scenario is merged with the base, so
// nothing in it is required.
constexpr const char* kSchema = R"yaml(
$schema: http://json-schema.org/draft-07/schema#
title: An Onward spec

definitions:
  text: &text {type: [string, number, boolean, "null"]}
  texts: &texts {type: [string, number, boolean, array, "null"], items: *text}
  flag: &flag {type: [boolean, "null"]}
  count: &count {type: [integer, "null"], minimum: 0}
  positive: &positive {type: [integer, "null"], minimum: 1}
  number: &number {type: [number, "null"]}
  duration: &duration {type: [string, number, "null"], pattern: "^[0-9.]", minimum: 0, examples: [90s, 1h30m, "01:30:00"]}
  amount: &amount {type: [string, number, "null"], minimum: 0}
  map: &map {type: [object, "null"]}
  section: &section {<<: *map, additionalProperties: false}
  rules: &rules {items: {type: [string, number, boolean, object]}}
  goal: &goal {description: Which way is better, enum: [min, max, null]}
  stream: &stream {description: Which of the saved outputs to read, enum: [stdout, stderr, null]}
  range: &range {type: [array, "null"], items: {type: number}, minItems: 2, maxItems: 3}
  space: &space
    <<: *map
    additionalProperties:
      <<: *section
      properties:
        uniform: {<<: *range, description: "A number in [low, high]"}
        log_uniform: {<<: *range, description: "A number in [low, high], on a log scale"}
        int: {<<: *range, items: {type: integer}, description: "An integer in [low, high], both included"}
        choice: {type: [array, "null"], minItems: 1, description: One of these values}
        step: {<<: *number, exclusiveMinimum: 0, description: Draw only the low end plus whole steps}
        log: {<<: *flag, description: Draw on a log scale}
  rule: &rule
    type: [object, array, "null"]
    additionalProperties: false
    required: [match, status]
    properties:
      match: {<<: *text, description: An RE2 pattern for a line of stdout or stderr}
      status: {description: The status that it gives, enum: [ok, failed, oom, skipped, timeout, stalled, diverged, interrupted]}
  collector: &collector
    type: [object, array, "null"]
    additionalProperties: false
    properties:
      stream: *stream
      file: {<<: *text, description: A path or a shell pattern in the attempt's output folder}
      format:
        description: "By default a stream is json, and a file is recognised"
        enum: [json, csv, nvidia-smi, hf-trainer, hyperfine, google-benchmark, pytest-benchmark, pytorch-xla, null]

  scenario:
    <<: *section
    properties:
      <<: &shared
        command: {<<: *texts, description: "A shell string or a list of arguments, in which {{name}} is a parameter"}
        setup: {<<: *texts, description: Runs once at each start that has work to do}
        before: {<<: *texts, description: "Runs before each attempt, untimed"}
        after: {<<: *texts, description: "Runs after each attempt, untimed"}
        env: {<<: *map, additionalProperties: *text, description: Variables for the trial and its hooks}
        params: {<<: *map, description: Constants}
        matrix: {<<: *map, description: Every combination of these values is a cell}
        table: {<<: *text, description: "A CSV file with a set of parameters in each row, crossed with the matrix"}
        computed: {<<: *map, additionalProperties: *text, description: Parameters as SQLite expressions over the others}
        include: {type: [array, object, "null"], items: {type: object}, description: More cells}
        exclude: {<<: *rules, description: "Cells that do not exist, by values or by an expression"}
        skip_if: {<<: *rules, description: "Trials that are recorded as skipped, by values or by an expression"}
        repeat: {<<: *positive, description: "Trials of each cell, interleaved"}
        warmup: {<<: *count, description: "Launches of each cell before its first repeat, not counted"}
        seed: {<<: *count, description: A trial's seed is this plus its repeat's number}
        identity:
          <<: *section
          description: More that a result depends on
          properties:
            files: {<<: *texts, description: Files or shell patterns whose change outdates the results}
            hardware: {<<: *flag, description: Whether another accelerator model outdates them}
        resources:
          <<: *section
          description: What each trial needs. Each may be a placeholder.
          properties:
            cpus: {<<: *amount, description: "For each rank: a whole number, or a fraction of one"}
            gpus: {<<: *amount, description: "For each rank: a whole number, or a fraction of one"}
            memory: {<<: *amount, description: "A limit for each rank, such as 8G"}
            ranks: {<<: *amount, minimum: 1, description: "Copies of the command, with torchrun's variables"}
            nodes: {<<: *amount, minimum: 1, description: Slurm nodes to spread the ranks over}
        timeout: {<<: *duration, description: For each attempt}
        stall_timeout: {<<: *duration, description: Ends a trial with no output and no metric for this long}
        grace: {<<: *duration, description: Between SIGTERM and SIGKILL}
        retries: {<<: *count, description: "Further attempts after failed, timeout or stalled"}
        oom:
          <<: *section
          description: What follows when a trial runs out of memory
          properties:
            retries: {<<: *count, description: "Further attempts, alone on the device"}
            monotonic: {<<: *texts, description: Skip the cells that are larger in these parameters}
            needs_clean_gpu: {<<: *flag, description: Whether it counts only on a GPU that no other process had filled}
        classify: {<<: *rule, items: *rule, description: Rules that give a status by a line of output}
        telemetry:
          <<: *section
          description: "Samples of CPU, memory and GPU use"
          properties:
            interval: {<<: *duration, description: The time between them}
        metrics:
          <<: *map
          description: How each metric's value is made. A change reruns nothing.
          additionalProperties:
            <<: *section
            properties:
              regex: {<<: *text, description: "An RE2 pattern for the saved output, with the value in ( )"}
              stream: *stream
              from: {<<: *text, description: The metric whose samples to take}
              reduce: {description: How samples become one value, enum: [last, first, min, max, mean, median, sum, null]}
              discard: {<<: *count, description: Drop this many first samples}
              goal: *goal
              unit: {<<: *text, description: "For tables, such as ms or bytes"}
        collect: {<<: *collector, items: *collector, description: Output and files to read metrics from}
        derive: {<<: *map, additionalProperties: *text, description: Metrics as SQLite expressions over parameters and metrics}
        steps: {<<: *positive, description: "A trial's full length, in its own steps"}
        checkpoints:
          <<: *section
          description: How checkpoints are found and kept
          properties:
            keep: {type: [integer, string, "null"], minimum: 1, pattern: ^all$, description: "How many of the latest to keep, or all"}
            keep_best: {<<: *count, description: "How many of the best to keep as well, by the objective"}
            watch: {<<: *text, description: "A shell pattern under the checkpoint folder, for a script that announces none"}
            complete_when: {<<: *text, description: The file that shows a watched checkpoint to be whole}
            wait: {<<: *duration, description: How long a stop waits for one more}
        resume_args: {type: [array, "null"], items: *text, description: Arguments that are passed only when there is a checkpoint}
        objective:
          <<: *section
          description: What a search optimises
          properties:
            metric: {<<: *text, description: The metric's name}
            goal: *goal
        search:
          <<: *section
          description: Parameters that are drawn
          properties:
            method: {description: How points are drawn, enum: [random, sobol, tpe, null]}
            trials: {<<: *positive, description: Points for each cell of the matrix}
            space: {<<: *space, description: Each parameter's range}
        asha:
          <<: *section
          description: Stops trials that start badly
          properties:
            min_steps: {<<: *positive, description: The first rung}
            factor: {<<: *number, minimum: 1.1, description: One in this many goes on at each rung}
        pbt:
          <<: *section
          description: Population-based training
          properties:
            interval: {<<: *positive, description: Steps between rankings}
            burn_in: {<<: *count, description: No ranking before this step}
            quantile: {<<: *number, minimum: 0, maximum: 0.5, description: The share of the worst that copy the best}
            resample: {<<: *number, minimum: 0, maximum: 1, description: The chance of a fresh draw}
            factors: {type: [array, number, "null"], items: {type: number, exclusiveMinimum: 0}, description: What a number is otherwise multiplied by}
            sync: {<<: *flag, description: Whether all members wait for each other at each ranking}
            mutate: {<<: *space, description: "The parameters that change, and their ranges"}
      optional: {<<: *flag, description: Runs only when it is named with --scenario}

type: object
additionalProperties: false
if: {not: {required: [scenarios]}}
then: {required: [command]}
properties:
  <<: *shared
  scenarios: {<<: *map, additionalProperties: {$ref: "#/definitions/scenario"}, description: Named variants. The base does not run by itself.}
  parallel: {<<: *positive, description: Trials at a time}
  on_finish: {<<: *texts, description: "Runs when the run ends, with ONWARD_RUN and ONWARD_EXIT_CODE set"}
  backend: {description: Where trials run, enum: [local, slurm, null]}
  slurm:
    <<: *section
    description: The jobs of the Slurm back end
    properties:
      partition: {<<: *text, description: As for sbatch}
      account: {<<: *text, description: As for sbatch}
      time: {<<: *duration, description: The limit of one job}
      max_jobs: {<<: *positive, description: Jobs queued or running at once}
      idle: {<<: *duration, description: How long a job waits for work}
      gpu_type: {<<: *text, description: "As in --gres=gpu:a100:1"}
      gpu_memory: {<<: *amount, description: "The gpu_memory_bytes of skip_if, such as 80G"}
      setup: {<<: *text, description: Shell code that each job runs first}
      options: {<<: *texts, description: More options of sbatch}
)yaml";

}  // namespace

Value json_schema() { return parse_yaml({"the schema", kSchema}).value(); }

}  // namespace onward
