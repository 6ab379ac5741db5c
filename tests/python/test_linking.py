"""The C library as others meet it: installed, found, included and linked."""

import json
import os
import re
import shlex
import subprocess

import pytest
import vortex
from support import ROOT

SAMPLE = ROOT / "examples/lineitem.vortex"
HEADERS = sorted(path.name for path in (ROOT / "include/eddy").glob("*.h"))
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def prefix(command, tmp_path_factory):
    """An installed copy, moved after its installation."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", command.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def shared_library(prefix):
    [path] = prefix.glob("lib*/**/libeddy.so")
    return path


def pkg_config(shared_library, *options):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(shared_library.parent / "pkgconfig")}
    return run("pkg-config", "--cflags", "--libs", *options, "eddy", env=environment).split()


def check_query_program(program):
    quantities = vortex.open(str(SAMPLE)).to_arrow().read_all()["l_quantity"].to_pylist()
    printed = run(program, SAMPLE, "sum(l_quantity)", "l_quantity < 24")
    assert printed == f"{sum(q for q in quantities if q < 24)}\n"


def needed_libraries(program):
    return re.findall(r"NEEDED.*\[(.*?)\]", run("readelf", "--dynamic", program))


def exported_symbols(library):
    listing = run("nm", "--dynamic", "--defined-only", "--format=posix", library)
    return {line.split()[0] for line in listing.splitlines()}


@pytest.mark.parametrize("source", sorted((ROOT / "examples").glob("*.c")), ids=lambda p: p.stem)
def test_each_example_builds_with_pkg_config(shared_library, source, tmp_path):
    program = tmp_path / source.stem
    flags = [*pkg_config(shared_library), f"-Wl,-rpath,{shared_library.parent}", "-pthread", "-lm"]
    run("cc", *STRICT, source, "-o", program, *flags)
    assert "libeddy.so.0" in needed_libraries(program)
    if source.stem == "query":
        check_query_program(program)


def test_a_static_program_builds_with_pkg_config(shared_library, tmp_path):
    flags = pkg_config(shared_library, "--static")
    run("cc", "-static", ROOT / "examples/query.c", "-o", tmp_path / "query", *flags)
    check_query_program(tmp_path / "query")


def build_host(folder, finding_eddy, *options):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(host C)
        {finding_eddy}
        add_executable(query "{ROOT}/examples/query.c")
        target_link_libraries(query PRIVATE eddy::eddy)
        add_executable(static_query "{ROOT}/examples/query.c")
        target_link_libraries(static_query PRIVATE eddy::static)
    """)
    run("cmake", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build", "--parallel", "2")
    for name, is_shared in [("query", True), ("static_query", False)]:
        check_query_program(folder / "build" / name)
        assert ("libeddy.so.0" in needed_libraries(folder / "build" / name)) == is_shared


def test_find_package(prefix, tmp_path):
    build_host(tmp_path, "find_package(eddy 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_as_a_subdirectory(tmp_path):
    # The options of ./dev's own build, so that a compiler cache has every object already.
    options = [
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DEDDY_WERROR={os.environ.get('EDDY_WERROR', 'OFF')}",
    ]
    build_host(tmp_path, f'add_subdirectory("{ROOT}" eddy)', *options)
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_a_hosts_fast_math_does_not_reach_the_library(tmp_path):
    """With it, the baseline kernel gives 4 for 7 / 2."""
    run("cmake", "-S", ROOT, "-B", tmp_path, "-DCMAKE_C_FLAGS=-ffast-math")
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if entry["file"].endswith("kernels/divide.c"))
    words = shlex.split(entry["command"])
    macros = run(*words[: words.index("-o")], "-dM", "-E", entry["file"])
    assert "__FAST_MATH__" not in macros


@pytest.mark.parametrize(
    "compiler",
    [["cc", "-x", "c", "-std=c11"], ["c++", "-x", "c++", "-std=c++11"]],
    ids=["c", "c++"],
)
def test_each_header_compiles_alone(prefix, compiler, tmp_path):
    sources = [tmp_path / f"{header}.txt" for header in HEADERS]
    for header, source in zip(HEADERS, sources, strict=True):
        source.write_text(f"#include <eddy/{header}>\n#include <eddy/{header}>\n")
    run(*compiler, *STRICT, "-pedantic", "-fsyntax-only", f"-I{prefix}/include", *sources)


def test_no_exported_symbol_disappears(shared_library):
    listed = set((ROOT / "cmake/symbols.txt").read_text().split())
    exported = exported_symbols(shared_library)
    assert sorted(listed - exported) == [], "programs that use these would no longer load"
    assert sorted(exported - listed) == [], "add these to cmake/symbols.txt, to be kept for good"


def test_the_exports_are_what_the_headers_declare(shared_library):
    text = "".join((ROOT / "include/eddy" / header).read_text() for header in HEADERS)
    declared = set(
        re.findall(r"^EDDY_API\b[^;]*?\b(?!__attribute__|format)(\w+)\s*\(", text, re.MULTILINE)
    )
    assert all(name.startswith("eddy_") for name in declared)
    assert exported_symbols(shared_library) == declared


def test_every_symbol_of_the_static_library_has_the_prefix(shared_library):
    library = shared_library.with_name("libeddy.a")
    lines = run("nm", "--extern-only", "--defined-only", "--format=posix", library).splitlines()
    names = [line.split()[0] for line in lines if line and not line.endswith(":")]
    assert "eddy_version" in names
    assert [name for name in names if not name.startswith(("eddy_", "EDDY_", "__"))] == []


def test_the_library_never_aborts_prints_or_handles_signals(shared_library):
    listing = run("nm", "--dynamic", "--undefined-only", "--format=posix", shared_library)
    imported = {re.split(r"[@ ]", line)[0] for line in listing.splitlines()}
    assert "memcpy" in imported
    banned = {"abort", "exit", "_exit", "__assert_fail", "stdout", "stderr", "printf", "puts"}
    assert imported & {*banned, "perror", "signal", "sigaction", "raise"} == set()


def test_the_stripped_library_is_small(shared_library, tmp_path):
    run("strip", "-o", tmp_path / "stripped.so", shared_library)
    assert (tmp_path / "stripped.so").stat().st_size < 5_000_000


def test_the_command_is_installed(prefix):
    assert run(prefix / "bin/eddy", "query", SAMPLE, "--select", "count(*)", "--format", "csv")
