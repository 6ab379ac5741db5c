"""pyarrow's S3 client, set up like the library's own, which cannot move or delete objects."""

from __future__ import annotations

import os
from typing import Any

import pyarrow.fs

from . import _core
from ._urls import Storage, scheme_of

_DEFAULT_REGION = "us-east-1"


def s3_system(url: str, options: Storage | None) -> tuple[Any, str]:
    """A file system, and the URL's path in it."""
    if scheme_of(url) != "s3":
        raise ValueError(
            f"cannot write a folder to {_core.redact_path(url)}: give a path, an s3:// URL, or a"
            " path and a filesystem"
        )
    chosen = Storage(*_core.resolve_storage(os.fsencode(url), options))
    path = url.partition("://")[2]
    region = chosen.region
    # The library follows a bucket to its region, and pyarrow must be told.
    if chosen.endpoint is None and region == _DEFAULT_REGION:
        region = pyarrow.fs.resolve_s3_region(path.partition("/")[0])
    # Keys are always explicit: pyarrow would otherwise look further, on the network.
    system = pyarrow.fs.S3FileSystem(
        anonymous=chosen.anonymous,
        access_key=chosen.access_key_id,
        secret_key=chosen.secret_access_key,
        session_token=None if chosen.anonymous else chosen.session_token,
        endpoint_override=chosen.endpoint,
        region=region,
        force_virtual_addressing=chosen.virtual_hosted,
        tls_ca_file_path=chosen.ca_bundle,
        connect_timeout=chosen.timeout_ms / 1000,
        request_timeout=chosen.timeout_ms / 1000,
    )
    return system, path
