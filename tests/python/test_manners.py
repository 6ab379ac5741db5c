"""The command on a terminal, under signals, and in its help, manual and completion."""

import gzip
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pytest
from support import ROOT

from terminal import PACKAGED, call, on_screen

COMMANDS = ["query", "convert", "inspect", "verify", "completion", "manual"]
ERASE = "\r\x1b[K"


@pytest.fixture(scope="module")
def long_file(vortex_file):
    return vortex_file(pa.table({"n": pa.array(range(1_000_000))}))


def flags_in_help(command, name):
    text = call(command, name, "--help").stdout.decode()
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE))


def test_binary_never_reaches_a_terminal(command, long_file):
    for out in ("-", "/dev/stderr"):
        with on_screen(command, "convert", long_file, out, "--to=vortex") as screen:
            assert screen.finish() == 2
            assert "terminal" in screen.text
            assert "VTXF" not in screen.text


def test_a_table_aligns_combining_and_wide_characters(command, vortex_file):
    path = vortex_file(pa.table({"s": ["e\u0301e\u0301", "日本", "\x1b[2J"], "n": [1, 2, 3]}))
    with on_screen(command, "query", path, env={"NO_COLOR": "1", "LC_ALL": "C"}) as screen:
        assert screen.finish() == 0
    assert screen.text.splitlines()[2:5] == [
        "e\u0301e\u0301      │ 1",
        "日本    │ 2",
        "\\x1B[2J │ 3",
    ]


def test_the_bar_shows_only_on_a_terminal_and_leaves_no_trace(command, tmp_path):
    words = [command, "convert", "-", tmp_path / "out.csv"]
    pipes = {"stdin": subprocess.PIPE}
    with (
        on_screen(*words, "--quiet", **pipes) as quiet,
        on_screen(*words, env={"TERM": "dumb"}, **pipes) as dumb,
        on_screen(*words, streams=["stdout"], stderr=subprocess.PIPE, **pipes) as piped,
        on_screen(*words, **pipes) as plain,
    ):
        plain.wait_for("Reading the input 0:01")
        for screen in (quiet, dumb, piped, plain):
            screen.process.stdin.write(b"a,b\n1,2\n")
            screen.process.stdin.close()
            assert screen.finish() == 0
        assert quiet.text == ""
        assert "Reading" not in dumb.text + piped.text + piped.process.stderr.read().decode()
        assert plain.text.rsplit(ERASE, 1)[1] == dumb.text


def test_the_bar_advances_and_fits(command, long_file, tmp_path):
    os.mkfifo(pipe := tmp_path / "out.csv")
    with on_screen(command, "convert", long_file, pipe, columns=50) as screen:
        with pipe.open("rb") as rows:
            while len(set(re.findall(r"\d+%", screen.text))) < 2:
                assert rows.read(65536)
                screen.read(timeout=0.05)
        assert screen.finish() == 0  # Its reader has gone, which is no failure.
    assert screen.text.endswith(ERASE)
    assert max(len(line) for line in screen.text.replace("\x1b[K", "").split("\r")) < 50


def test_a_signal_erases_the_bar(command, tmp_path):
    with on_screen(command, "convert", "-", tmp_path / "a.csv", stdin=subprocess.PIPE) as screen:
        screen.wait_for("Reading")
        screen.process.send_signal(signal.SIGINT)
        assert screen.finish() == -signal.SIGINT
    assert screen.text.endswith(ERASE)


def has_written_in(process, folder):
    try:
        links = list(Path(f"/proc/{process.pid}/fd").iterdir())
        return any(link.readlink().parent == folder and link.stat().st_size for link in links)
    except FileNotFoundError:
        return False


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("out.vortex", signal.SIGINT),
        ("out.csv", signal.SIGTERM),
        ("out.jsonl", signal.SIGHUP),
        ("packaged.csv", signal.SIGINT),
        ("packaged.parquet", signal.SIGTERM),
    ],
)
def test_a_signal_leaves_nothing_half_written(command, long_file, tmp_path, name, number):
    (out := tmp_path / name).write_text("old")
    start = PACKAGED if name.startswith("packaged") else [command]
    with on_screen(*start, "query", *[long_file] * 2000, "--output", out, "-q") as screen:
        while not has_written_in(screen.process, tmp_path):
            assert screen.process.poll() is None
            time.sleep(0.01)
        screen.process.send_signal(number)
        assert screen.finish() == -number
    assert screen.text == ""
    assert out.read_text() == "old"
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("name", ["json", "vortex", "arrows"])
def test_a_closed_pipe_ends_a_conversion_quietly(command, name):
    reading, writing = os.pipe()
    os.close(reading)
    start = PACKAGED if name == "arrows" else [command]
    assert (
        call(*start, "convert", "-", "-", "--to", name, input=b"a\n1\n", stdout=writing).stderr
        == ""
    )
    os.close(writing)


def test_help_fits_the_terminal(command):
    with on_screen(command, "convert", "--help", columns=50) as screen:
        assert screen.finish() == 0
    assert max(map(len, screen.text.split("Examples:")[0].splitlines())) <= 50


def test_the_manual_and_the_guide_have_every_flag(command):
    manual = call(command, "manual").stdout
    guide = (ROOT / "docs" / "command.md").read_text()
    flags = set().union(*(flags_in_help(command, name) for name in COMMANDS))
    assert len(flags) > 30
    for text in (manual.decode().replace("\\-", "-"), guide):
        assert flags <= set(re.findall(r"--[\w-]+", text))
    if shutil.which("groff"):
        assert call("groff", "-man", "-ww", "-Tutf8", input=manual).stderr == ""


def test_bash_completion(command):
    script = call(command, "completion", "bash").stdout.decode()

    def complete(*words):
        setting = f"COMP_WORDS=(eddy {shlex.join(words)}); COMP_CWORD={len(words)}"
        program = f'{script}\n{setting}; _eddy; echo "${{COMPREPLY[@]}}"'
        return call("bash", "-c", program).stdout.decode().split()

    assert complete("") == COMMANDS
    assert complete("--v") == ["--version"]
    assert set(complete("convert", "--")) == flags_in_help(command, "convert") | {"--help"}
    assert complete("query", "--format", "j") == ["jsonl", "json"]
    assert complete("convert", "--date-order", "=", "d") == ["dmy"]
    assert complete("completion", "") == ["bash", "zsh", "fish"]
    assert complete("query", "--output", "") == []


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completion(command):
    script = call(command, "completion", "fish").stdout.decode()

    def complete(line):
        lines = call("fish", "-N", "-c", f"{script}\ncomplete -C '{line}'").stdout.splitlines()
        return {line.decode().split("\t")[0] for line in lines}

    assert complete("eddy ") == set(COMMANDS)
    assert complete("eddy query --") == flags_in_help(command, "query") | {"--help"}
    assert complete("eddy convert --date-order ") == {"dmy", "mdy", "ymd"}


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_completion(command, tmp_path):
    (tmp_path / "_eddy").write_bytes(call(command, "completion", "zsh").stdout)
    start = 'fpath+=($ZDOTDIR); autoload compinit; compinit -uD; eddy() echo "<$*>"; PS1=ready'
    (tmp_path / ".zshrc").write_text(start)
    streams = ["stdin", "stdout", "stderr"]
    environment = {"ZDOTDIR": str(tmp_path)}
    with on_screen("zsh", "-d", streams=streams, env=environment, start_new_session=True) as screen:
        screen.wait_for("ready")
        screen.type("eddy conv\t--date-o\td\t\n")
        screen.wait_for(">\r\n")
    assert "<convert --date-order=dmy>" in screen.text


def test_the_examples_of_the_help(command, tmp_path):
    trips = b"day,city,fare,tip\n" + b"31.12.2023,Lima,12.5,1\n01.01.2024,Oslo,140.25,20\n" * 2
    (tmp_path / "trips.csv").write_bytes(trips)
    (tmp_path / "trips.csv.gz").write_bytes(gzip.compress(trips))
    (tmp_path / "trips/year=2024").mkdir(parents=True)
    for path in ("trips.vortex", "trips/year=2024/part.vortex"):
        call(command, "convert", "trips.csv", path, cwd=tmp_path)
    prologue = f'eddy() {{ {shlex.quote(str(command))} "$@"; }}; set -o pipefail'
    for name in [[], *([name] for name in COMMANDS)]:
        examples = call(command, *name, "--help").stdout.decode().split("Examples:\n")[1]
        for line in examples.split("\n\n")[0].splitlines():
            call("bash", "-c", f"{prologue}; {line}", cwd=tmp_path)
