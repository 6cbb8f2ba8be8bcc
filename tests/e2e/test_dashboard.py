"""The terminal view of `run` and `status --watch`, as a real terminal shows it."""

import re
import subprocess

import pytest
from lab import GATED, strict_json, wait_for

TRIAL = (
    """echo '{"step": 30, "acc": 0.1, "loss": {{x}}.5}' >> "$ONWARD_METRICS"; """
    """[ {{x}} != 2 ] || { printf 'ValueError: \\033]0;no\\007 luck\\n' >&2; exit 1; }; """ + GATED
)


class Tmux:
    def __init__(self, lab, **variables):
        self.lab = lab
        self.env = {**lab.env, "LANG": "C.UTF-8", "PS1": "$ ", **variables}
        self.do("new-session", "-d", "-x", "100", "-y", "24", "bash --noprofile --norc")
        wait_for(lambda: "$" in self.screen() or "#" in self.screen())

    def do(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *arguments]
        return subprocess.check_output(command, cwd=self.lab.folder, env=self.env, text=True)

    def type(self, line):
        self.do("send-keys", line, "Enter")

    def screen(self, *flags):
        return self.do("capture-pane", "-p", *flags)

    def expect(self, *patterns):
        def shows_them():
            screen = self.screen()
            return all(re.search(pattern, screen, re.M) for pattern in patterns) and screen

        return wait_for(shows_them)


@pytest.fixture
def sweep(lab):
    lab.spec(
        command=TRIAL,
        matrix={"x": [3, 1, 2, 4, 5, 6]},
        steps=100,
        parallel=2,
        objective={"metric": "loss", "goal": "min"},
        telemetry={"interval": "50ms"},
    )
    lab.open_gate(3)
    lab.open_gate(1)
    return lab


HALF_WAY = [
    r"^█+░+ 3/6 .*elapsed$",
    r"^2 ok  1 failed  2 running  1 pending$",
    r"^Best so far  loss 1\.5\d*  \w{8} x=1$",
    r"^  \w{8}  x=4 +\w+ +step 30/100  loss 4\.5\d*  [\d.]+ MiB$",
    r"^  failed \w{8} x=2\n    ValueError: .*luck$",
]


def count_bars(screen):
    """Counts the progress bars at 3/6. A trial's note, which may start with "[3/6]", does not count."""
    return len(re.findall(r"(?<!\[)3/6", screen))


@pytest.mark.parametrize("command", ["run spec.yaml", "status spec.yaml --watch"])
def test_it_shows_progress_running_trials_the_best_and_failures_and_leaves_no_trace(sweep, command):
    lab = sweep
    if "status" in command:
        lab.start(launched=4)
    tmux = Tmux(lab)
    tmux.type(f"stty -g > before; onward {command}; stty -g > after; echo code $?")
    tmux.expect(*HALF_WAY)
    assert "\x1b[31m" in tmux.screen("-e")
    lab.open_gate()
    screen = tmux.expect("^code 0$", "5 ok,? +1 failed")
    assert "pending" not in screen
    assert lab.read("before") == lab.read("after")
    state = tmux.do("display-message", "-p", "#{cursor_flag} #{alternate_on} #{wrap_flag} #{pane_title}")
    assert state.startswith("1 0 1 ")
    assert not state.endswith(" no\n")


def test_it_fits_a_terminal_that_shrinks_and_grows(sweep):
    tmux = Tmux(sweep)
    tmux.type("seq 30; echo above; onward run spec.yaml")
    tmux.expect(*HALF_WAY)
    for columns in (30, 100):
        tmux.do("resize-window", "-x", str(columns), "-y", "24")
        tmux.expect(*([r"^3/6", r"^1 pending$", r"^  x=4  step 30/100  loss"] if columns == 30 else HALF_WAY))
    everything = tmux.screen("-S", "-")
    assert [count_bars(everything), everything.count("Best so far"), everything.count("\nabove\n")] == [1] * 3
    tmux.do("resize-window", "-x", "12", "-y", "3")
    sweep.open_gate()
    wait_for(lambda: sweep.journal("run_ended"))


def test_typing_and_ctrl_z_leave_the_screen_whole(sweep):
    tmux = Tmux(sweep)
    tmux.type("onward run spec.yaml")
    tmux.expect(*HALF_WAY)
    tmux.type("")
    tmux.do("send-keys", "C-z")
    assert count_bars(tmux.expect("Stopped")) == 0
    tmux.type("fg")
    assert count_bars(tmux.expect(*HALF_WAY)) == 1


def test_no_color_is_honoured_and_ctrl_c_ends_only_the_watch(sweep):
    coordinator = sweep.start(launched=4)
    tmux = Tmux(sweep, NO_COLOR="1")
    tmux.type("onward status spec.yaml -w; echo code $?")
    tmux.expect(*HALF_WAY)
    assert "\x1b" not in tmux.screen("-e")
    tmux.do("send-keys", "C-c")
    assert "^C" not in tmux.expect(r"luck\ncode 130$")
    assert coordinator.poll() is None


@pytest.mark.parametrize("kind", ["table", "jsonl"])
def test_with_no_terminal_watch_prints_a_line_for_each_change(sweep, kind):
    sweep.start(launched=4)
    with open(sweep.folder / "watched", "w") as out:
        watcher = sweep.start(command=("status", "spec.yaml", "--watch", "--format", kind), stdout=out)
    wait_for(lambda: re.search('2 running|"running": ?2', sweep.read("watched")))
    sweep.open_gate()
    assert watcher.wait() == 0
    first, *_, last = sweep.read("watched").splitlines()
    if kind == "table":
        assert first.startswith("runs/spec: active")
        assert last == "runs/spec: finished; 5 ok, 1 failed"
    else:
        assert (strict_json(first)["active"], strict_json(last)["counts"]) == (True, {"ok": 5, "failed": 1})
