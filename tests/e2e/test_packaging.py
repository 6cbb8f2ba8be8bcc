"""The tarball, and getting what the system lacks. test_notebook.py and scripts/release-check cover pip."""

import re
import subprocess
import tarfile

import pytest
from lab import ROOT, cannot_run

pytestmark = pytest.mark.slow


def output_of(*command):
    return subprocess.check_output(command, text=True)


def test_the_tarball_has_all_that_a_user_needs(lab):
    output_of("cpack", "--config", ROOT / "build" / "CPackConfig.cmake", "-B", lab.folder)
    (archive,) = lab.folder.glob("onward-*.tar.gz")
    with tarfile.open(archive) as tar:
        tar.extractall(lab.folder)
    top = lab.folder / archive.name.removesuffix(".tar.gz")
    version = archive.name.split("-")[1]
    assert output_of(top / "bin/onward", "--version") == f"onward {version} (run format 1)\n"

    needed = set(re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", top / "bin/onward")))
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6", "libm.so.6"}

    licences = {
        path.stem for path in (top / "share/doc/onward/licences").iterdir() if path.stat().st_size > 500
    }
    linked = "boost chart.js cli11 eigen fmt lbfgspp preact protozero rapidjson re2 utf8proc xxhash yaml zlib"
    assert licences - {"abseil"} == set(linked.split())
    for path in ["bash-completion/completions/onward", "zsh/site-functions/_onward"]:
        assert "complete-words" in (top / "share" / path).read_text()
    assert (top / "share/onward/python/onward/__init__.py").exists()
    manual = top / "share/doc/onward"
    assert (manual / "examples/digits/train.py").exists()
    for page in manual.rglob("*.md"):
        for path in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / path).exists(), f"{page.name}: {path}"

    command = ["man", "--warnings", "--local-file", top / "share/man/man1/onward.1"]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    for name in lab.commands():
        for word in [f"onward {name}", *re.findall(r"--[a-z-]+", lab.onward(name, "--help").stdout)]:
            assert word in page.stdout or word == "--help"


def configure(lab, fetch, prefix=()):
    command = [*prefix, "cmake", "-G", "Ninja", "-S", ROOT, "-B", "out", f"-DONWARD_FETCH={fetch}"]
    lab.env["ONWARD_DOWNLOADS"] = str(lab.folder / "downloads")
    result = subprocess.run(command, cwd=lab.folder, env=lab.env, capture_output=True, text=True)
    return result.returncode, " ".join(result.stderr.split())


def test_a_release_is_fetched_checked_and_used(lab):
    code, message = configure(lab, "chart.js;esbuild;preact")
    if "could not be fetched" in message:
        cannot_run(message)
    assert (code, message) == (0, "")
    assert "downloads/esbuild-0.17.0/bin/esbuild" in lab.read("out/build.ninja")
    output_of("cmake", "--build", lab.folder / "out", "--target", "onward_page")
    for library in ["chart.js-3.9.1/dist/chart.min.js", "preact-10.29.8/dist/preact.umd.js"]:
        assert (lab.folder / "downloads" / library).read_text()[:10_000] in lab.read("out/web/page.cpp")
    assert "kurkle-color.txt" in lab.read("out/cmake_install.cmake")


def test_what_cannot_be_fetched_is_named_with_its_package(lab):
    code, message = configure(lab, "yaml", prefix=["unshare", "--map-root-user", "--net"])
    assert code == 1
    assert "yaml-0.2.5 is needed, and could not be fetched" in message
    assert "Install the package libyaml-dev" in message
    assert list((lab.folder / "downloads").iterdir()) == []


def test_an_archive_that_is_not_the_release_is_refused(lab):
    lab.write("downloads/yaml-0.2.5.tar", "something else")
    code, message = configure(lab, "yaml")
    assert code == 1
    assert "is not yaml-0.2.5: its SHA-256 should be" in message
