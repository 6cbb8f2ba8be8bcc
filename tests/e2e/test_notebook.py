"""The example notebook, in a real Jupyter kernel, with the wheel installed outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig

import psutil
import pytest
from browser import viewer  # noqa: F401
from lab import APART, PATIENCE_S, ROOT, cannot_run, kill, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.heavy]

EXECUTE = """
import nbclient, nbformat
notebook = nbformat.read("digits.ipynb", 4)
nbclient.NotebookClient(notebook, kernel_name="installed").execute()
nbformat.write(notebook, "done.ipynb")
"""


def install_wheel(lab):
    """Makes a kernel whose Python has the wheel, and which sees neither the checkout nor the binary on its PATH."""
    wheels = list((ROOT / "build" / "wheels").glob("onward-*.whl"))
    if not wheels:
        cannot_run("there is no wheel in build/wheels; scripts/test --all builds it")
    python = lab.folder.parent / "venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]], check=True)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-index", *wheels]
    del lab.env["PYTHONPATH"]
    subprocess.run(pip, check=True, env=lab.env)
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    (packages / "tools.pth").write_text(sysconfig.get_path("purelib"))
    kernel = {
        "argv": [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": "a",
    }
    lab.write("jupyter/kernels/installed/kernel.json", json.dumps(kernel))
    home = str(lab.folder / "jupyter")
    lab.env.update(PATH=os.defpath, JUPYTER_PATH=home, JUPYTER_RUNTIME_DIR=home, IPYTHONDIR=home)


def execute(lab):
    process = psutil.Popen([sys.executable, "-c", EXECUTE], cwd=lab.folder, env=lab.env, **APART)
    lab.started.append(process)
    return process


def test_the_notebook_finishes_its_sweep_after_its_kernel_is_killed(lab, viewer):  # noqa: F811
    install_wheel(lab)
    lab.copy_example("notebook")
    lab.run_folder = lab.folder / "runs" / "digits"
    client = execute(lab)
    wait_for(lambda: len(lab.journal("ended")) >= 4 or client.poll() is not None)
    kill(*client.children())
    assert client.wait(PATIENCE_S) != 0 and len(lab.journal("ended")) < 24

    assert execute(lab).wait(2 * PATIENCE_S) == 0
    rows = lab.json("results", "runs/digits", "--all")
    assert [(row["status"], row["attempts"]) for row in rows] == [("ok", 1)] * 24
    cells = [cell["outputs"] for cell in json.loads(lab.read("done.ipynb"))["cells"] if "outputs" in cell]
    *_, sweep, _, held_out, report = [[output.get("data", {}) for output in cell] for cell in cells]
    shown = "".join("".join(data.get("text/html", "")) for data in sweep)
    assert "</progress> 24/24 · 24 ok · best accuracy 0.9" in shown and "<th>gamma</th>" in shown
    assert float(held_out[-1]["text/plain"][0]) > 0.97

    viewer.home = lab.write("cell.html", "<meta charset=utf-8>" + "".join(report[0]["text/html"])).as_uri()
    viewer.page.goto(viewer.home)
    inline = viewer.page.frame_locator("iframe")
    inline.locator("nav").get_by_text("Trials").click()
    inline.get_by_role("table", name="Trials", exact=True).get_by_role("button", name="gamma").click()
    inline.get_by_role("link", name=rows[0]["trial"][:8]).click()
    inline.locator("main[id^=trial]").wait_for()
