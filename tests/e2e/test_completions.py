"""Help, and completions in the real shells."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from lab import cannot_run, wait_for

SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(onward completions bash)"'),
    "zsh": (["-f", "-i"], 'autoload compinit; compinit -uD; eval "$(onward completions zsh)"'),
    "zsh fpath": (
        ["-f", "-i"],
        'onward completions zsh >_onward; fpath+=("$PWD"); autoload compinit; compinit -uD',
    ),
}


def offered(lab, *words):
    return [line.split("\t")[0] for line in lab.onward("complete-words", *words).stdout.splitlines()]


def test_every_command_and_flag_that_help_names_is_offered(lab):
    assert {"run", "plan", "check-resume", "doctor"} <= set(lab.commands())
    assert offered(lab, "") == lab.commands()
    for command in lab.commands():
        usage, examples = lab.onward(command, "--help").stdout.split("Examples:\n")
        flags = re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage, re.MULTILINE)
        assert sorted(offered(lab, command, "--")) == sorted(flags)
        assert examples.startswith(f"  onward {command}")
        assert set(re.findall(r" (--[\w-]+)", re.sub(r" -- .*", "", examples))) <= set(flags), command


@pytest.mark.parametrize(
    ("typed", "meant"), [("reprot", "report"), ("server", "serve"), ("completion", "completions")]
)
def test_a_mistyped_command_gets_a_suggestion(lab, typed, meant):
    assert f"Did you mean '{meant}'?" in lab.onward(typed, code=2).stderr


def test_an_unknown_shell_is_refused(lab):
    assert "bash and zsh" in lab.onward("completions", "fish", code=2).stderr


@pytest.mark.parametrize("kind", SHELLS)
def test_tab_completes_commands_flags_values_files_and_trials(lab, kind):
    flags, setup = SHELLS[kind]
    shell = shutil.which(kind.split()[0])
    if not shell:
        cannot_run(f"{kind} is not installed")
    lab.spec(command="true")
    lab.run()
    lab.write("two words.csv", "")
    completed = {
        "chec\t": "check-resume",
        "report spec.yaml --aga\t": "report spec.yaml --against",
        "report spe\t--against two\t": "report spec.yaml --against two words.csv",
        "results spec.yaml --format mar\t": "results spec.yaml --format markdown",
        "results spec.yaml --format=mar\t": "results spec.yaml --format=markdown",
        "logs --stderr spec.yaml \t": f"logs --stderr spec.yaml {lab.trial()[:8]}",
        "completions z\t": "completions zsh",
        "show absent.yaml 9\t": "show absent.yaml 9",
    }
    # At Enter the line is only written down, by a function that takes Onward's place for anything but a Tab.
    witness = (
        'onward() { if [[ $1 == complete-words ]]; then command onward "$@"; else echo "$*" >>lines; fi; }'
    )
    master, slave = pty.openpty()
    environment = {**lab.env, "TERM": "xterm", "HOME": str(lab.folder), "PS1": "ready> "}
    streams = {"stdin": slave, "stdout": slave, "stderr": slave}
    lab.started.append(
        subprocess.Popen(["setsid", "--ctty", shell, *flags], cwd=lab.folder, env=environment, **streams)
    )

    def enter(line):
        """Waits for the line editor, since a Tab that comes before it is only a tab."""
        screen = b""

        def is_prompting():
            nonlocal screen
            screen += os.read(master, 65536) if select.select([master], [], [], 0)[0] else b""
            return b"ready> " in screen and b"\x1b[?2004h" in screen

        wait_for(is_prompting)
        os.write(master, f"{line}\n".encode())

    enter(f"{setup}; {witness}")
    for count, typed in enumerate(completed, 1):
        enter(f"onward {typed}")
        wait_for(lambda count=count: len(lab.read("lines").splitlines()) == count)
    assert lab.read("lines").splitlines() == list(completed.values())
    os.close(master)
    os.close(slave)
