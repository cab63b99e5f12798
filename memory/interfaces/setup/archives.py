"""The running copy of Quoth as files, whether it was installed from a wheel or runs from a checkout."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from ... import __version__
from ...errors import SettingsError

WHEEL_NAME = f"quoth-{__version__}-py3-none-any.whl"
_PACKAGES = ("quoth", "quoth.prompts")  # in a checkout they are separate folders
_SUFFIXES = (".py", ".md", ".typed")
_WHEEL = b"Wheel-Version: 1.0\nGenerator: quoth\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_REGULAR_FILE = 0o100644


def distribution() -> metadata.Distribution:
    try:
        return metadata.distribution("quoth")
    except metadata.PackageNotFoundError:
        raise SettingsError(
            "This copy of Quoth is not installed, so its dependencies are unknown. "
            "Run `uv tool install .` or `pip install .` in its repository, then run this again."
        ) from None


def package_files() -> dict[str, bytes]:
    found = {}
    for package in _PACKAGES:
        folder = Path(str(files(package)))
        for path in folder.rglob("*"):
            if path.suffix in _SUFFIXES and path.is_file():
                found[f"{package.replace('.', '/')}/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
    return found


def licence() -> dict[str, bytes]:
    text = distribution().read_text("licenses/LICENSE")
    return {"LICENSE": text.encode()} if text else {}


def wheel() -> bytes:
    installed, info = distribution(), f"quoth-{__version__}.dist-info"
    headers = [
        *("Metadata-Version: 2.1", "Name: quoth", f"Version: {__version__}"),
        *(f"{name}: {installed.metadata[name]}" for name in ("Summary", "Requires-Python")),
        *(f"Requires-Dist: {requirement}" for requirement in installed.requires or ()),
    ]
    content = package_files() | {f"{info}/licenses/{name}": data for name, data in licence().items()}
    content[f"{info}/METADATA"] = "".join(f"{header}\n" for header in headers).encode()
    content[f"{info}/entry_points.txt"] = (installed.read_text("entry_points.txt") or "").encode()
    content[f"{info}/WHEEL"] = _WHEEL
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in sorted(content.items())]
    return zipped(content | {f"{info}/RECORD": "".join([*record, f"{info}/RECORD,,\n"]).encode()})


def zipped(content: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(content.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = _REGULAR_FILE << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
