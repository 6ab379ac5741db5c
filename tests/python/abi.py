"""What programs that are compiled against the C headers rely on. `python abi.py` records it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).parents[2] / "include"
LISTING = Path(__file__).with_name("abi.txt")

# Eddy makes these and lends them by pointer, so they can grow without a `struct_size`.
LENT = {"eddy_column_report", "eddy_finding", "eddy_progress", "eddy_storage_node"}
NEVER_REACH_THE_LIBRARY = {"eddy_row", "eddy_row_step"}


def declarations(include):
    """The text of all the headers on one line, without comments, directives or attributes."""
    text = "".join(path.read_text() for path in sorted(include.glob("eddy/*.h")))
    text = re.sub(r"//.*|^#(.*\\\n)*.*", "", text, flags=re.MULTILINE)
    text = re.sub(r"EDDY_NODISCARD|EDDY_MAY_GROW|__attribute__\(\(format\(.*?\)\)\)", "", text)
    return " ".join(text.split()).replace("( ", "(")


def without_names(declaration):
    """`int (*read)(void *user)` gives `int (*)(void *)`."""
    return re.sub(r"(?<!,) \w+(?=[,)\[]|$)|(?<=\*)\w+(?=[,)\[]|$)", "", declaration)


def enumerators(text):
    for kind, body in re.findall(r"\benum (\w*) ?\{(.*?)\}", text):
        for name in re.findall(r"(?:^|,) (\w+)", body):
            yield name, f"%lld in {kind or 'no type'}", name


def structs(text):
    for name, body in re.findall(r"\bstruct (\w+) \{(.*?)\}", text):
        yield name, "%lld bytes", f"sizeof(struct {name})"
        for member in map(str.strip, body.split(";")[:-1]):
            member_name = re.search(r"(\w+)(\)\(|\[|$)", member)[1]
            offset = f"offsetof(struct {name}, {member_name})"
            yield f"{name}.{member_name}", f"%lld {without_names(member)}", offset


def signatures(text):
    function_or_callback = r"(?:EDDY_API|typedef) ([\w *]+?[ *])(eddy_\w+)(\(.*?);"
    for result, name, rest in re.findall(function_or_callback, text):
        yield name, f"{result}{without_names(rest)}"


def parse(listing):
    return dict(line.split(": ") for line in listing.splitlines())


def entries(include=INCLUDE):
    """Descriptions by name. The compiler works out every number."""
    text = declarations(include)
    alignment = ("eddy_int128", "aligned to %lld", "_Alignof(eddy_int128)")
    statements = "".join(
        f'printf("{name}: {form}\\n", (long long){number});\n'
        for name, form, number in [*enumerators(text), alignment, *structs(text)]
    )
    source = f"#include <eddy/eddy.h>\n#include <stdio.h>\nint main(void) {{\n{statements}}}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "abi"
        compiler = [os.environ.get("CC", "cc"), f"-I{include}", "-x", "c", "-", "-o", program]
        subprocess.run(compiler, input=source, text=True, check=True)
        found = parse(subprocess.check_output(program, text=True)) | dict(signatures(text))
    return {
        name: description
        for name, description in found.items()
        if name.partition(".")[0] not in NEVER_REACH_THE_LIBRARY
    }


def number_in(description):
    return int(description.split()[0])


def can_grow(struct, recorded):
    return f"{struct}.struct_size" in recorded or struct in LENT


def has_room(struct, offset, recorded):
    """Padding is no room: older programs leave garbage there, and older libraries ignore it."""
    if can_grow(struct, recorded):
        return offset >= number_in(recorded[struct])
    reserved = recorded.get(f"{struct}.reserved")
    return reserved is not None and offset >= number_in(reserved)


def breaks(recorded, present):
    """Why a program that was compiled against `recorded` would go wrong, by name."""
    found = {}
    for name, old in recorded.items():
        if name.endswith(".reserved"):
            continue
        if name not in present:
            found[name] = "is gone"
        elif present[name] != old and not can_grow(name, recorded):
            found[name] = f"was {old}, and is {present[name]}"
    for name in present.keys() - recorded.keys():
        struct = name.partition(".")[0]
        if struct in recorded and not has_room(struct, number_in(present[name]), recorded):
            found[name] = "lies where its struct has no room for a new member"
    return found


if __name__ == "__main__":
    now = entries()
    if problems := breaks(parse(LISTING.read_text()), now):
        sys.exit("\n".join(f"{name} {problem}" for name, problem in problems.items()))
    LISTING.write_text("".join(f"{name}: {description}\n" for name, description in now.items()))
