"""pyarrow's S3 client, set up like the library's own, which cannot move or delete objects."""

from __future__ import annotations

import configparser
import os
from collections.abc import Mapping
from typing import Any

import pyarrow.fs

from ._ray_storage import without_secrets

_KEYS = ("access_key_id", "secret_access_key", "session_token")


def s3_system(url: str, options: Mapping[str, Any]) -> tuple[Any, str]:
    """A file system, and the URL's path in it."""
    scheme, _, path = url.partition("://")
    if scheme.lower() != "s3":
        raise ValueError(
            f"cannot write a folder to {without_secrets(url)}: give a path, an s3:// URL, or a"
            " path and a filesystem"
        )
    return pyarrow.fs.S3FileSystem(**client_settings(path.partition("/")[0], options)), path


def client_settings(bucket: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Each comes from the options, or else the environment, or else the profile."""
    variable = os.environ.get
    profile = _read_profile(options.get("profile") or variable("AWS_PROFILE") or "default")
    endpoint = (
        options.get("endpoint")
        or variable("AWS_ENDPOINT_URL_S3")
        or variable("AWS_ENDPOINT_URL")
        or profile.get("endpoint_url")
    )
    region = (
        options.get("region")
        or variable("AWS_REGION")
        or variable("AWS_DEFAULT_REGION")
        or profile.get("region")
    )
    authorities = options.get("ca_bundle") or variable("AWS_CA_BUNDLE") or profile.get("ca_bundle")
    return {
        "endpoint_override": endpoint,
        "region": region or ("us-east-1" if endpoint else pyarrow.fs.resolve_s3_region(bucket)),
        "force_virtual_addressing": bool(options.get("virtual_hosted")),
        "tls_ca_file_path": os.fspath(authorities) if authorities else None,
        "connect_timeout": options.get("timeout"),
        "request_timeout": options.get("timeout"),
        **_credentials(options, profile),
    }


def _credentials(options: Mapping[str, Any], profile: Mapping[str, str]) -> dict[str, Any]:
    """Always explicit: pyarrow would otherwise look further than the library, on the network."""
    places = [[options.get(key) for key in _KEYS]]
    if os.environ.get("AWS_NO_SIGN_REQUEST", "").lower() not in ("1", "true", "yes"):
        if not options.get("profile"):
            places.append([os.environ.get(f"AWS_{key.upper()}") for key in _KEYS])
        places.append([profile.get(f"aws_{key}") for key in _KEYS])
    for key_id, secret, token in places:
        if (key_id or secret) and not options.get("anonymous"):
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
