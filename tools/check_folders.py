"""Checks that each folder includes headers only from itself and from the folders before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = (
    "base",
    "wire",
    "types",
    "kernels",
    "array",
    "encodings",
    "functions",
    "expr",
    "engine",
    "compress",
    "arrow",
    "io",
    "file",
    "text",
)
# These see the library as its users do, through include/eddy/ alone.
PUBLIC_ONLY = ("include", "cli", "python", "duckdb", "examples")

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def objection(source: Path, header: str) -> str | None:
    """Why `source`, a path from the root, may not include `header`."""
    if ".." in Path(header).parts or header.startswith("/"):
        return "headers are named from include/ or src/, or lie beside their source"
    folder = header.split("/")[0]
    if folder not in ORDER:
        return None
    if source.parts[0] in PUBLIC_ONLY:
        return f"{source.parts[0]}/ may use only the public headers"
    if ORDER.index(folder) > ORDER.index(source.parts[1]):
        return f"src/{folder}/ comes after src/{source.parts[1]}/"
    return None


def problems(root: Path) -> Iterator[str]:
    for top in ("src", *PUBLIC_ONLY):
        for path in sorted((root / top).rglob("*.[ch]")):
            source = path.relative_to(root)
            if top == "src" and source.parts[1] not in ORDER:
                yield f"{source}: its folder has no place in the order"
                continue
            for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
                if (found := INCLUDE.match(line)) and (reason := objection(source, found[1])):
                    yield f"{source}:{number}: includes {found[1]}, but {reason}"


if __name__ == "__main__":
    checkout = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    sys.exit("\n".join(problems(checkout)) or None)
