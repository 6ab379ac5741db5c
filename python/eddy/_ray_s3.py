"""pyarrow's S3 client, set up like the library's own, which cannot move or delete objects."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Mapping
from typing import Any

import pyarrow.fs

from . import _core
from ._urls import Storage

_KEYS = ("access_key_id", "secret_access_key", "session_token")
_BUCKET = re.compile(r"[A-Za-z0-9._-]+")


def s3_system(url: str, options: Storage) -> tuple[Any, str]:
    """A file system, and the URL's path in it."""
    scheme, _, path = url.partition("://")
    if scheme.lower() != "s3":
        raise ValueError(
            f"cannot write a folder to {_core.redact_path(url)}: give a path, an s3:// URL, or a"
            " path and a filesystem"
        )
    bucket = path.partition("/")[0]
    # pyarrow would quote keys that stand before the bucket, and take no bucket for all of them.
    if not _BUCKET.fullmatch(bucket):
        raise ValueError(
            "an s3:// URL must start with a bucket's name, and nothing else: give keys and other"
            " settings as storage_options"
        )
    return pyarrow.fs.S3FileSystem(**client_settings(bucket, options)), path


def client_settings(bucket: str, options: Storage) -> dict[str, Any]:
    """Each comes from the options, or else the environment, or else the profile."""
    variable = os.environ.get
    profile = _read_profile(options.profile or variable("AWS_PROFILE") or "default")
    endpoint = (
        options.endpoint
        or variable("AWS_ENDPOINT_URL_S3")
        or variable("AWS_ENDPOINT_URL")
        or profile.get("endpoint_url")
    )
    region = (
        options.region
        or variable("AWS_REGION")
        or variable("AWS_DEFAULT_REGION")
        or profile.get("region")
    )
    authorities = options.ca_bundle or variable("AWS_CA_BUNDLE") or profile.get("ca_bundle")
    return {
        "endpoint_override": endpoint,
        "region": region or ("us-east-1" if endpoint else pyarrow.fs.resolve_s3_region(bucket)),
        "force_virtual_addressing": options.virtual_hosted,
        "tls_ca_file_path": authorities or None,
        "connect_timeout": options.timeout_ms / 1000 or None,
        "request_timeout": options.timeout_ms / 1000 or None,
        **_credentials(options, profile),
    }


def _credentials(options: Storage, profile: Mapping[str, str]) -> dict[str, Any]:
    """Always explicit: pyarrow would otherwise look further than the library, on the network."""
    places = [[getattr(options, key) for key in _KEYS]]
    if os.environ.get("AWS_NO_SIGN_REQUEST", "").lower() not in ("1", "true", "yes"):
        if not options.profile:
            places.append([os.environ.get(f"AWS_{key.upper()}") for key in _KEYS])
        places.append([profile.get(f"aws_{key}") for key in _KEYS])
    for key_id, secret, token in places:
        if (key_id or secret) and not options.anonymous:
            return {"access_key": key_id, "secret_key": secret, "session_token": token or None}
    return {"anonymous": True}


def _read_profile(name: str) -> dict[str, str]:
    files = (
        ("AWS_CONFIG_FILE", "~/.aws/config", name if name == "default" else f"profile {name}"),
        ("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", name),
    )
    settings: dict[str, str] = {}
    for variable, usual_path, section in files:
        path = os.path.expanduser(os.environ.get(variable) or usual_path)
        parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
        try:
            parser.read(path)
        except configparser.Error:  # Its message would quote the line, which may hold a secret.
            raise ValueError(f"{path} is not a valid file of AWS profiles") from None
        if parser.has_section(section):
            settings.update(parser[section])
    return settings
