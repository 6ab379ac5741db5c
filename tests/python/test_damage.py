"""The command ends quickly, with status 0 or 1, on files that are cut short or have bytes changed.

For a long run, set EDDY_DAMAGED_COPIES, and EDDY_COMMAND to a build with sanitizers; or set
EDDY_CAPPED_COPIES, with a release build.
"""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import eddy
import pytest
import samples
from support import PREVIEW_EDITION, SHARED

COPIES = int(os.environ.get("EDDY_DAMAGED_COPIES", "25"))
CAPPED_COPIES = int(os.environ.get("EDDY_CAPPED_COPIES", "60"))
MODES = {"default": {}, "compact": {"compact": True}, "preview": {"edition": PREVIEW_EDITION}}
QUERIES = [[], ["--rows", "1050,3,3,900..1030"], ["--select", "count(*)", "--threads", "2"]]
# Without these, a sanitizer's report would end in status 1 too.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99:max_allocation_size_mb=512",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
}


@pytest.fixture(scope="module")
def tables():
    return samples.tables(seed=9)


def damaged(sound, rng):
    """Arrays and files keep their metadata at their ends, and most of it is bytes below 32."""
    if rng.random() < 0.1:
        cut = rng.randrange(len(sound))
        return sound[:cut] + (sound[-rng.randrange(8, 400) :] if rng.random() < 0.7 else b"")
    copy = bytearray(sound)
    for _ in range(rng.randint(1, 3)):
        places = [rng.randrange(len(sound)) for _ in range(rng.choice([1, 20, 20]))]
        place = next(
            (p for p in places if sound[p] > 0 and sound[p : p + 16].count(0) > 5), places[0]
        )
        byte = sound[place]
        copy[place] = rng.choice([byte ^ 1 << rng.randrange(8), byte + 1, byte - 1, 0, 255]) % 256
    return copy


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["numbers", "text", "times", "nested", "rare"])
def test_damaged_copies(command, vortex_file, tables, tmp_path, name, mode):
    rng = random.Random(name + mode)
    path = tmp_path / "damaged.vortex"
    statuses = set()
    for index in range(COPIES):
        if index % 10 == 0:
            columns = rng.sample(tables[name].column_names, 3)
            sound = vortex_file(tables[name].select(columns).slice(0, 1_100), **MODES[mode])
        path.write_bytes(damaged(sound.read_bytes(), rng))
        query = [*rng.choice(QUERIES), "--format", rng.choice(["csv", "jsonl"])]
        if rng.random() < 0.5:
            query += ["--where", f'"{columns[0]}" IS NOT NULL OR "{columns[1]}" IS NULL']
        ended = subprocess.run(
            [command, "query", path, *query],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | SANITIZER_OPTIONS,
            timeout=30,
        )
        message = ended.stderr.decode(errors="replace")
        # The damage may rename a column that the filter uses, or drop rows that are asked for.
        is_mistaken = ended.returncode == 2 and ("no column" in message or "range" in message)
        assert ended.returncode in (0, 1) or is_mistaken, (index, query, message)
        assert "out of memory" not in message, (index, query, message)
        assert (ended.returncode == 0) == (message == ""), (index, query, message)
        statuses.add(ended.returncode)
    assert 1 in statuses


@pytest.fixture(scope="module")
def sample_files(tables, vortex_file, tmp_path_factory):
    """Files of both writers, and those of Vortex's releases if they are at hand."""
    folder = tmp_path_factory.mktemp("ours")
    paths = []
    for name in ("numbers", "text", "times", "nested"):
        table = tables[name].slice(0, 1_100)
        paths.append(vortex_file(table))
        for index, options in enumerate([{}, {"compact": True, "checksums": False}]):
            paths.append(folder / f"{name}-{index}.vortex")
            eddy.write(table, paths[-1], **options)
    for name in ("releases", "vortex"):
        paths += sorted((SHARED / "data" / name).rglob("*.vortex"))
    return paths


def run_capped(*arguments):
    """Allows 2 GiB of address space and 5 s. Those are of CPU time, in case the machine is busy."""
    return subprocess.run(
        ["sh", "-c", 'ulimit -v 2097152 && ulimit -t 5 && exec "$@"', "sh", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        timeout=60,
    )


def test_damaged_samples_within_caps(command, sample_files, tmp_path):
    if b"AddressSanitizer" in run_capped(command, "--help").stderr:
        pytest.skip("a build with sanitizers needs more address space")

    def check(index):
        rng = random.Random(index)
        sound = rng.choice(sample_files)
        path = tmp_path / f"{index}.vortex"
        path.write_bytes(damaged(sound.read_bytes(), rng))
        statuses = []
        for action in (["query", path, "--format", "jsonl"], ["verify", path]):
            ended = run_capped(command, *action)
            message = ended.stderr.decode(errors="replace")
            assert ended.returncode in (0, 1), (sound, action, ended.returncode, message)
            assert "out of memory" not in message, (sound, action, message)
            statuses.append(ended.returncode)
        path.unlink()
        return statuses

    with ThreadPoolExecutor(6) as pool:
        queried, verified = zip(*pool.map(check, range(CAPPED_COPIES)), strict=True)
    print(f"of {CAPPED_COPIES} copies, query refused {sum(queried)} and verify {sum(verified)}")
    assert 0 < sum(queried) < CAPPED_COPIES
