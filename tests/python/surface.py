"""The package's public names and signatures. `python surface.py > surface.txt` records them."""

import ast
import inspect
from pathlib import Path

import eddy

CONSTRUCTED_BY_USERS = {"Accumulator", "Bound", "Writer"}
NOT_PROTOCOLS = {
    "__init__",
    "__repr__",
    "__reduce__",
    "__getstate__",
    "__setstate__",
    "__setattr__",
}


def parameters(function):
    """As text, without annotations. The keys of `**options: Unpack[...]` are keywords."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        if str(parameter.annotation).startswith("Unpack["):
            options = function.__globals__[parameter.annotation.removeprefix("Unpack[")[:-1]]
            keyword = inspect.Parameter.KEYWORD_ONLY
            found += [inspect.Parameter(n, keyword, default=...) for n in options.__annotations__]
        elif parameter.name != "self":
            found.append(parameter.replace(annotation=parameter.empty))
    return str(inspect.Signature(found)).replace("Ellipsis", "...")


def members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("eddy")]
    found = {member: None for base in ours for member in base.__annotations__}
    for base in reversed(ours):
        found |= vars(base)
    for member, value in found.items():
        is_our_method = inspect.isfunction(value) and value.__module__.startswith("eddy")
        if member.startswith("__") and is_our_method and member not in NOT_PROTOCOLS:
            yield f"{name}.{member}"
        elif not member.startswith("_"):
            yield f"{name}.{member}{parameters(value) if inspect.isfunction(value) else ''}"


def ray_functions():
    """From the source, since Ray is not installed for these tests."""
    source = ast.parse(Path(eddy.__file__).with_name("ray.py").read_text())
    for node in source.body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            for argument in ast.walk(node.args):
                argument.annotation = None
            yield f"eddy.ray.{node.name}({ast.unparse(node.args)})"


def lines():
    found = ["eddy.__version__", *ray_functions()]
    for name in eddy.__all__:
        value = getattr(eddy, name)
        if not inspect.isclass(value):
            found.append(f"eddy.{name}{parameters(value)}")
            continue
        arguments = parameters(value.__init__) if name in CONSTRUCTED_BY_USERS else ""
        found += [f"eddy.{name}{arguments}", *members(f"eddy.{name}", value)]
    column, when = eddy.col("a"), eddy.when(True)
    for family in ("dt", "list", "str", "struct"):
        found += members(f"x.{family}", type(getattr(column, family)))
    found += members("when", type(when))
    found += set(members("then", type(when.then(1)))) - set(members("then", eddy.Expr))
    found += [f"counters.{name}" for name in eddy.counters()]
    return sorted(found)


if __name__ == "__main__":
    print(*lines(), sep="\n")
