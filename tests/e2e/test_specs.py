"""Specs and tables: which cells they give, and how bad ones are refused."""

import pytest

ALIAS_BOMB = "command: x\nparams:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def cells(lab, *flags):
    return [trial["params"] for trial in lab.plan(*flags)["trials"]]


def test_matrix_table_computed_include_and_exclude_together(lab):
    lab.write("t.csv", "m,group\n1,x\n2,y\n")
    lab.spec("""
        command: echo {{half}}
        table: t.csv
        matrix: {batch: [1, 8], dtype: fp16}
        computed:
          twice: half * 2
          half: max(0.5, batch / 2)
        exclude:
          - {m: 2, batch: [1, 3]}
          - batch > 4 and group = 'x'
        include:
          - {m: 1, group: x, batch: 1, dtype: fp16}
          - {m: 9, group: z, batch: 3}
        """)
    assert cells(lab) == [
        {"m": 1, "group": "x", "batch": 1, "dtype": "fp16", "twice": 1, "half": 0.5},
        {"m": 2, "group": "y", "batch": 8, "dtype": "fp16", "twice": 8, "half": 4},
        {"m": 9, "group": "z", "batch": 3, "twice": 3, "half": 1.5},
    ]
    lab.run()
    assert lab.outputs() == ["0.5\n", "4\n", "1.5\n"]


def test_of_many_rules_the_first_that_holds_decides(lab):
    wide = {"x": list(range(2, 40)), "y": list(range(2, 40))}  # too many combinations to be hashed
    lab.spec(
        command="true",
        matrix={"x": [1, 2, 3], "y": [1, 2]},
        exclude=[{"x": x, "y": 1.0} for x in range(3, 100)],
        skip_if=[{"x": 3}, wide, "x = 2", {"x": [1, 2], "y": 1}],
    )
    lab.run()
    assert [(*row["params"].values(), (row["evidence"] or "")[9:14]) for row in lab.results()] == [
        (1, 1, "x=1,2"),
        (1, 2, ""),
        (2, 1, "x = 2"),
        (2, 2, "x=2,3"),
        (3, 2, "x=3"),
    ]


def test_a_scenarios_changes_do_not_reach_what_it_shares_with_others(lab):
    lab.spec("""
        command: "true"
        matrix: {x: &values [1, 2], y: *values}
        exclude: [{x: 2}]
        scenarios:
          a: {params: {y: 7}}
          b: {matrix: {x: [3]}, exclude: [{y: 1}]}
          c: {}
        """)
    assert [(cell["x"], cell["y"]) for cell in cells(lab)] == [(1, 7), (3, 2), (1, 1), (1, 2)]


def test_scenarios_merge_over_a_base_that_does_not_run(lab):
    lab.spec("""
        command: echo {{rank}} $A $B
        env: {A: a, B: b}
        params: {rank: 0}
        matrix: {batch: [1, 2]}
        scenarios:
          lora: {matrix: {rank: [8, 16], batch: 1}, env: {B: c}}
          plain:
          full: {command: echo full, params: {batch: 5}, optional: true, setup: touch built}
        """)
    lab.run()
    assert lab.outputs() == ["8 a c\n", "16 a c\n", "0 a b\n", "0 a b\n"]
    assert not (lab.folder / "built").exists()
    lab.run("--scenario", "full")
    lab.run()
    assert [row["scenario"] for row in lab.results()] == ["lora", "lora", "plain", "plain", "full"]
    assert lab.results()[4]["params"] == {"batch": 5, "rank": 0}
    assert (lab.folder / "built").exists()
    assert "Did you mean 'lora'?" in lab.refusal("--scenario", "lorra")


def test_set_overrides_keys_and_parameters(lab):
    lab.spec(command="true", params={"a": 1}, matrix={"b": [1, 2]})
    assert cells(lab, "--set", "a=[3,4]", "--set", "b=x # y") == [
        {"a": 3, "b": "x # y"},
        {"a": 4, "b": "x # y"},
    ]
    assert cells(lab, "--set", "params.b=[7]", "--set", "repeat=2") == [{"a": 1, "b": [7]}] * 2


def test_set_wins_over_a_scenario_and_refuses_a_name_with_two_meanings(lab):
    lab.spec(command="true", scenarios={"a": {"repeat": 3, "params": {"seed": 1}}})
    assert cells(lab, "--set", "repeat=1", "--set", "params.seed=2") == [{"seed": 2}]
    assert "--set params.seed=" in lab.refusal("--set", "seed=3")
    assert cells(lab, "--set", ".seed=3") == [{"seed": 1}] * 3


@pytest.mark.parametrize("name", ["order", "build", "local", "service", "config", "python", "build.type"])
def test_set_still_reaches_a_parameter_whose_name_has_become_a_key(lab, name):
    lab.spec(command="true", params={name: "a"})
    assert cells(lab, "--set", f"{name}=b") == [{name: "b"}]


def test_anchors_and_merge_keys(lab):
    lab.spec("command: x\nscenarios:\n  a: {params: &p {n: 1, m: 2}}\n  b: {params: {<<: *p, m: 3}}")
    assert cells(lab) == [{"n": 1, "m": 2}, {"n": 1, "m": 3}]


def test_a_grid_of_ten_million_cells_starts_without_being_expanded(lab):
    lab.spec(command="true", matrix={name: list(range(10)) for name in "abcdefg"})
    lab.prefix = ["prlimit", f"--data={64 << 20}"]
    assert "3 ok, 9,999,997 pending" in lab.run("--limit", "3").stderr


@pytest.mark.parametrize(
    ("spec", "line", "message"),
    [
        ("command: x\nrepeats: 2", 2, "unknown key 'repeats'. Did you mean 'repeat'?"),
        ("command: x\nidentity:\n  file: [a]", 3, "Did you mean 'files'?"),
        ("command: x\nscenarios:\n  a: {timout: 1}", 3, "Did you mean 'timeout'?"),
        ("command: x\nscenarios:\n  a: {parallel: 2}", 3, "applies to the whole run"),
        ("command: x\nrepeat: 1\nrepeat: 2", 3, "duplicate key 'repeat': it is on line 2"),
        ("command: x\nmatrix:\n\ta: [1]", 3, "a tab"),
        ("command: x\nmatrix:\n  a: []", 3, "the axis 'a' is empty"),
        ("command: x\nmatrix:\n  a:\n  b: 1", 3, "the axis 'a' is empty"),
        ("command: x\nmatrix:\n  python: [3.1, 3.10]", 3, 'put them in quotes: "3.1", "3.10"'),
        ("command: x\nmatrix:\n  a: [1, 1]", 3, "use 'repeat'"),
        ("command: x\nmatrix: [a, b]", 2, "'matrix' takes a map"),
        ("command: x\nparams: {a: 1}\nmatrix: {a: [2]}", 3, "under both 'params' and 'matrix'"),
        (
            "matrix: {model: [a]}\ncommand: x {{modle}}",
            2,
            "unknown placeholder {{modle}}. Did you mean 'model'?",
        ),
        ("command: x\nenv:\n  A: '{{nope}}'", 3, "unknown placeholder {{nope}}"),
        ("command: x {{a", 1, "never closed"),
        ("command: x {{a}}\nmatrix: {a: [1], b: [1]}\ninclude:\n  - {b: 2}", 4, "this cell has no 'a'"),
        ("command: x {{b}}\nmatrix: {a: [1]}\ninclude: [{b: 2}]", 1, "no value in the matrix"),
        ("command: x\nmatrix: {a: [1]}\nsetup: make {{a}}", 3, "only constants can fill it"),
        ("command: echo $(({{a}} + 1))\nmatrix: {a: [1, b]}", 1, "Only a number can stand there"),
        ("command: echo $(({{c}}))\nparams: {a: x}\ncomputed: {c: a}", 1, "Only a number can stand there"),
        ("params: {a: 1}\ncommand: |\n  cat <<E\n  {{a}}\n  E", 2, "in a here-document"),
        ("params: {a: 1}\ncommand: {{a}} --fast", 2, 'command: "{{a}} --fast"'),
        ("command: x\nenv:\n  N: {{a}}", 3, '  N: "{{a}}"'),
        ("command: x\nenv: {N: {{a}}, M: 1}", 2, 'env: {N: "{{a}}", M: 1}'),
        ("command: [x, --n={{a}}, {{b}}]", 1, 'command: [x, "--n={{a}}", "{{b}}"]'),
        ("command: x\nexclude: [max(a, b) > 1, a = 2]", 2, 'exclude: ["max(a, b) > 1", a = 2]'),
        ("command: x\ncomputed: {c: max(1, a), d: 2}", 2, 'computed: {c: "max(1, a)", d: 2}'),
        ("command: echo a: b", 1, 'command: "echo a: b"'),
        ('command: "./a b" c', 1, """command: '"./a b" c'"""),
        ('command: "x\nrepeat: 2', 1, "never closed"),
        ("command: x\nmatrix: {a: [1, 2}", 2, "do not close"),
        ("command: x\nmatrix: {batch: [1]}\nexclude:\n  - btach > 1", 4, "Did you mean 'batch'?"),
        ("command: x\nmatrix: {a: [1]}\nskip_if: a >", 3, "ends where a value should follow"),
        ("command: x\nmatrix: {a: [1]}\nexclude: [{b: 1}]", 3, "unknown parameter 'b'"),
        ("command: x\ncomputed:\n  a: b\n  b: a", 3, "depend on themselves"),
        ("command: x\ncomputed:\n  a: random()", 3, "would vary"),
        ("command: x\nmatrix: {a: ['{']}\ncomputed:\n  b: json(a)", 4, "malformed JSON"),
        ("command: x\ntimeout: soon", 2, "takes a duration such as 500ms"),
        ("command: x\nrepeat: 0", 2, "a whole number from 1"),
        ("command: x\nenv: {ONWARD_TRIAL: a}", 2, "Onward sets ONWARD_TRIAL itself"),
        ("command: x\ntable: sepc.yaml", 2, "Did you mean 'spec.yaml'?"),
        ("command: x\nidentity: {files: [gone.py]}", 2, "there is no file gone.py"),
        ("command: x\n---\ncommand: y", 2, "a second YAML document"),
        ('command: "a\\0b"', 1, "NUL"),
        ("repeat: 2", 1, "'command' is missing"),
        ("# nothing", 1, "the spec is empty"),
        ("- command: x", 1, "a spec is a map"),
        (ALIAS_BOMB, 7, "aliases expand to more than the limit"),
        ("command: " + "[" * 100000, 1, "deeper than the limit"),
        (
            "command: x\nmatrix: {" + ", ".join(f"a{n}: [1, 2]" for n in range(80)) + "}",
            2,
            "limit of 100,000,000",
        ),
        (b"command: x\n# caf\xe9", 2, "0xE9 is not UTF-8"),
        ("command: x\nresources: {gpu: 1}", 2, "Did you mean 'gpus'?"),
        ("command: x\nresources: {gpus: 1.5}", 2, "a whole number, or a fraction of one"),
        ("command: x\nresources: {cpus: 0}", 2, "a whole number, or a fraction of one"),
        ("command: x\nresources: {memory: 8}", 2, "Is a unit missing"),
        ("command: x\nresources: {memory: '{{m}}'}\nmatrix: {m: [1G, lots]}", 2, "not 'lots'"),
        ("command: x\nresources: {cpus: '{{n}}'}", 2, "unknown placeholder {{n}}"),
        ("command: x\nresources: {nodes: 2, ranks: 3}", 2, "3 ranks cannot be spread evenly over 2 nodes"),
        (
            "command: x\nresources: {gpus: 1}\nenv: {CUDA_VISIBLE_DEVICES: 0}",
            3,
            "set it for 'onward run' itself",
        ),
        ("command: x\nclassify: [{match: '(?!a)', status: oom}]", 2, "no look-around"),
        ("command: x\nclassify: [{match: 'a*', status: oom}]", 2, "matches an empty line"),
        ("command: x\nclassify: [{match: a, status: skiped}]", 2, "Did you mean 'skipped'?"),
        ("command: x\nclassify: [{match: a}]", 2, "needs both keys"),
        ("command: x\noom: {monotonic: [m]}\nmatrix: {m: [7b]}", 2, "compares numbers"),
        ("command: x\ntelemetry: {interval: 0}", 2, "10ms or more"),
        ("command: x\nbackend: slrum", 2, "Did you mean 'slurm'?"),
        ("command: x\nslurm: {partion: gpu}", 2, "Did you mean 'partition'?"),
        ("command: x\nslurm: {time: 2-12}", 2, "duration"),
        ("command: x\nslurm: {max_jobs: 0}", 2, "from 1"),
        ("command: x\nslurm: {slots: 0}", 2, "'node', or a whole number"),
        ("command: x\nslurm: {slots: nodes}", 2, "'node', or a whole number"),
        ('command: x\nslurm: {account: "a\\n#SBATCH -N9"}', 2, "one line of text"),
        ("command: x\nslurm: {options: [qos=low]}", 2, "options of sbatch"),
        ("command: x\nslurm: {options: --qos=low --exclusive}", 2, "an item of its own"),
        ("command: x\nslurm: {options: [-Jmine]}", 2, "knows its jobs by their names"),
        ("command: x\nslurm: {options: [--nodes 2]}", 2, "use 'nodes' and 'ranks'"),
        ("command: x\nscenarios: {a: {slurm: {}}}", 2, "applies to the whole run"),
        ("command: x {{steps}}", 1, "needs the key 'steps'"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_spec_is_refused_with_file_line_and_cause(lab, spec, line, message):
    lab.spec(spec)
    refusal = lab.refusal()
    assert refusal.startswith(f"error: spec.yaml:{line}: ")
    assert message in refusal


def test_an_oversized_spec_is_refused(lab):
    lab.spec("command: x\n" + "# padding\n" * 500000)
    assert "larger than the limit of 4 MiB" in lab.refusal()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-j", "0"], "-j takes a whole number from 1"),
        (["--shard", "2/2"], "I from 0 to N - 1"),
        (["--retry", "faild"], "Did you mean 'failed'?"),
        (["--where", "y > 1"], "unknown name 'y'"),
        (["--set", "timout=1"], "--set timout: unknown key 'timout'. Did you mean 'timeout'?"),
        (["--set", "repeat"], "KEY=VALUE"),
        (["--deadline", "noon"], "takes a duration"),
        (["--fail-fats"], "Did you mean '--fail-fast'?"),
        (["--backend", "pbs"], "slurm"),
        (["--dir", "."], "not a run, and not an empty folder"),
        (["-p", "x=1"], "use --set"),
    ],
)
def test_a_bad_flag_is_refused(lab, flags, message):
    lab.spec(command="true", matrix={"x": [1]})
    assert message in lab.refusal(*flags)


def test_a_bad_edit_leaves_the_run_as_it_was(lab):
    lab.spec(command="true")
    lab.run()
    lab.spec(command="true {{x}}")
    lab.refusal()
    assert lab.statuses() == ["ok"]


@pytest.mark.parametrize(
    ("spec", "note"),
    [
        ("command: x\nmatrix: {a: [bert]}\nexclude: [{a: brt}]", 'spec.yaml:3: a is never "brt"'),
        ("command: x\nmatrix:\n  a: 1, 2", "For several, write [1, 2]"),
        ("repeat: 1\ncommand: x\u00a0y", "spec.yaml:2: this line has a no-break space"),
        ("command: x {{amp?--amp}}\nmatrix: {amp: [yes, no]}", "Only true turns it on"),
    ],
)
def test_a_likely_slip_gets_a_note(lab, spec, note):
    lab.spec(spec)
    assert note in lab.onward("plan", "spec.yaml").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_files_as_people_save_them_are_the_same_trials(lab, encoding, line_end):
    spec = "command: |\n  echo {{name}}\n  echo {{lr}}\ntable: t.csv\n"
    lab.spec(spec)
    lab.write("t.csv", "name,lr\né,0.5\nb,1\n")
    expected = lab.plan()["trials"]
    table = 'My sweep;;\n;;\n name ; lr ;\n\n"é";0,5;\n;;\nb; 1;\nb;1,0;\n'
    lab.write("spec.yaml", spec.replace("\n", line_end).encode(encoding))
    lab.write("t.csv", table.replace("\n", line_end).encode(encoding))
    assert lab.plan()["trials"] == expected
    assert "t.csv:8: this row repeats line 7" in lab.onward("plan", "spec.yaml").stderr
