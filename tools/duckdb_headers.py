"""Puts the headers of DuckDB's C API, from its source package, in the folder given.

The package also has the TPC-H queries, which go in a folder `tpch` there, for the benchmark.

`pip download` would run the package's build backend, after installing a C++ toolchain for it. So
this asks pip's own finder and session for the file, which follow its configuration in the same way.
"""

import hashlib
import io
import sys
import tarfile
from pathlib import Path
from typing import Any

VERSION = "2.0.1"
# The one that the build looks for comes last, so that it is never there without the other.
HEADERS = {
    "duckdb_v2.h": "29da1359d15bb473faf14ceb781a2a2259ac3749311f79516588b13006772278",
    "duckdb_extension_v2.h": "eee01b7cab77b72343ee10e404ebd7590b523f41cf887168ccd51266b0bfbd31",
}


def download_sources() -> bytes:
    from pip._internal.commands import create_command

    command: Any = create_command("download")
    options, _ = command.parse_args(["--no-binary", ":all:"])
    with command.main_context():
        session = command.get_default_session(options)
        finder = command._build_package_finder(options, session)
        for candidate in finder.find_all_candidates("duckdb"):
            if str(candidate.version) == VERSION:
                response = session.get(candidate.link.url_without_fragment)
                response.raise_for_status()
                return bytes(response.content)
    raise LookupError(f"pip finds no source package of duckdb {VERSION}")


def find_files(package: bytes) -> dict[str, bytes]:
    """Their contents, by their paths in the folder, in the order in which to write them."""
    found: dict[str, bytes] = {}
    with tarfile.open(fileobj=io.BytesIO(package), mode="r|gz") as archive:
        for member in archive:
            folder, _, name = member.name.rpartition("/")
            is_header = name in HEADERS and folder.endswith("/src/include")
            is_query = folder.endswith("/extension/tpch/dbgen/queries")
            if (is_header or is_query) and (content := archive.extractfile(member)):
                found[name if is_header else f"tpch/{name}"] = content.read()
    for name, digest in HEADERS.items():
        if hashlib.sha256(found.get(name, b"")).hexdigest() != digest:
            raise LookupError(f"the package lacks {name}, or has another than DuckDB {VERSION}'s")
        found[name] = found.pop(name)
    return found


def main(folder: Path) -> None:
    try:
        files = find_files(download_sources())
    except Exception as error:  # pip and its transports have many kinds.
        sys.exit(f"duckdb_headers: {error}")
    (folder / "tpch").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.rename(folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
