"""URLs: the library's own schemes and their options, and file systems for all the others."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _core

StorageOptions: TypeAlias = Mapping[str, Any] | None

_SCHEME = re.compile(r"([a-z][a-z0-9+-]+)://", re.IGNORECASE | re.ASCII)
_OWN_SCHEMES = ("http", "https", "s3")
_LARGEST_NUMBER = 2**32 - 1


class Storage(NamedTuple):
    """The C API's eddy_storage_options."""

    ca_bundle: str | None = None
    timeout_ms: int = 0
    tries: int = 0
    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = None
    session_token: str | None = None
    anonymous: bool = False
    virtual_hosted: bool = False

    def __repr__(self) -> str:
        return "<storage options>"  # Debuggers and test runners print arguments.


class Located(NamedTuple):
    paths: list[str]
    filesystem: Any
    storage: Storage | None


def scheme_of(path: str) -> str | None:
    found = _SCHEME.match(path)
    return found[1].lower() if found else None


def locate(paths: Sequence[str], filesystem: Any, options: StorageOptions) -> Located:
    """Finds who reaches the paths: the library, or else a file system."""
    if filesystem is not None:
        if options is not None:
            raise TypeError("a file system has its own settings, and takes no storage_options")
        return Located(list(paths), filesystem, None)
    schemes = set(map(scheme_of, paths))
    if schemes <= {None, *_OWN_SCHEMES}:
        return Located(list(paths), None, None if options is None else _to_storage(options))
    if len(schemes) > 1:
        raise ValueError("URLs that need a file system must all have the same scheme")
    return _find_filesystem(paths, options or {})


def _to_storage(options: Mapping[str, Any]) -> Storage:
    names = [name.removesuffix("_ms") for name in Storage._fields]
    if unknown := options.keys() - names:
        raise TypeError(
            f"there is no storage option {min(unknown)!r}; there are {', '.join(names)}"
        )
    chosen = {name: value for name, value in options.items() if value is not None}
    if "timeout" in chosen:
        chosen["timeout_ms"] = _positive("timeout", round(chosen.pop("timeout") * 1000))
    if "tries" in chosen:
        chosen["tries"] = _positive("tries", operator.index(chosen["tries"]))
    if hasattr(chosen.get("ca_bundle"), "__fspath__"):
        chosen["ca_bundle"] = chosen["ca_bundle"].__fspath__()
    for name, value in chosen.items():
        default = Storage._field_defaults[name]
        kind = str if default is None else type(default)
        if not isinstance(value, kind):
            raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
    return Storage(**chosen)


def _positive(name: str, value: int) -> int:
    if value < 1:
        raise ValueError(f"the storage option {name} must be above 0")
    return min(value, _LARGEST_NUMBER)


def _find_filesystem(urls: Sequence[str], options: Mapping[str, Any]) -> Located:
    reasons = []
    for find in (_find_in_fsspec, _find_in_pyarrow):
        try:
            systems, paths = zip(*(find(url, options) for url in urls), strict=True)
        except (ImportError, LookupError) as error:
            reasons.append(str(error))
            continue
        if any(system != systems[0] for system in systems):
            raise ValueError("the URLs are in several file systems: open those one at a time")
        return Located(list(paths), systems[0], None)
    raise _core.UnsupportedError(
        f"{_core.redact_path(urls[0])}: only http://, https:// and s3:// are built in, and neither "
        f"fsspec nor pyarrow opens this: {'; '.join(reasons)}"
    )


def _find_in_fsspec(url: str, options: Mapping[str, Any]) -> tuple[Any, str]:
    import fsspec

    try:
        fsspec.get_filesystem_class(scheme_of(url))
    except ValueError:
        raise LookupError("fsspec does not know the scheme") from None
    system, path = fsspec.core.url_to_fs(url, **options)
    return system, path


def _find_in_pyarrow(url: str, options: Mapping[str, Any]) -> tuple[Any, str]:
    from pyarrow.fs import FileSystem

    if options:
        raise LookupError("pyarrow takes no storage_options, but its file systems do")
    # Only the start is parsed as a URL, since the rest may have wildcards and spaces.
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    try:
        system, root = FileSystem.from_uri(f"{scheme}://{authority}/")
    except (ValueError, NotImplementedError):
        raise LookupError("pyarrow does not know the scheme, or refuses the URL") from None
    return system, f"{root.rstrip('/')}/{path}"
