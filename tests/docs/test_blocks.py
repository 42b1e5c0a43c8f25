"""Every example in the manual runs, and so does every one in the first release's manual."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
RELEASED = sorted(ROOT.glob("tests/released/*/manual/*.md"))
# A command, and the output that is shown under it.
COMMAND = re.compile(r"^\$ (odewire\b.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def label(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, tag):
    return list(re.finditer(rf"^```{tag}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


def pages_with(tag):
    return [pytest.param(page, id=label(page)) for page in PAGES + RELEASED if blocks(page, tag)]


def distinct_blocks(tag, having=""):
    labels = {}
    for page in PAGES + RELEASED:
        for number, block in enumerate(blocks(page, tag), 1):
            labels.setdefault(block[1], f"{label(page)}-{number}")
    return [pytest.param(text, id=name) for text, name in labels.items() if having in text]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """A stand-in for the repository's root, so that examples may write files."""
    for folder in ["examples", "tests"]:
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "docs/images").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("model", distinct_blocks("odw"))
def test_model_runs(command, model):
    has_span = re.search(r"(^|;) *time .* to ", model, re.MULTILINE)
    assert command("run", "-", *([] if has_span else ["--to", "1"]), input=model).rows


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.odw")), ids=label)
def test_example_file_runs(command, path):
    free = re.findall(r"(\S+) \(no default\)", command("show", path, "--ports").out)
    assert command("run", path, *(f"--set={name}=1" for name in free)).rows


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_succeed_in_order_or_fail_as_shown(program, page, monkeypatch):
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    for block in blocks(page, "console"):
        for line, shown in COMMAND.findall(block[1].replace("\\\n", " ")):
            shell = ["bash", "-o", "pipefail", "-c", line]
            done = subprocess.run(shell, capture_output=True, text=True, timeout=300)
            if error := re.search(r"^error: \D*", shown, re.MULTILINE):
                assert done.returncode in (2, 3), line
                assert error[0].strip() in done.stderr
            else:
                assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run_as_one_script(page, pyplot):
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        lines_before = "\n" * block.string.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], page, "exec"), names)


@pytest.mark.parametrize("source", distinct_blocks("cpp", having="main("))
def test_program_builds_and_runs(program, source):
    Path("main.cpp").write_text(source)
    library = [f"-L{program.parent}", f"-Wl,-rpath,{program.parent}", "-lodewire"]
    subprocess.run(["c++", "-std=c++20", f"-I{ROOT}/include", "main.cpp", *library], check=True)
    subprocess.run(["./a.out"], check=True, timeout=120)


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose):
        assert (page.parent / target).exists(), target
