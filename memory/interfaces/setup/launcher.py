"""A command that starts Quoth from any folder, with no PATH, and long after `uvx` has cleaned up.

Writing `uvx --from …` into a config would make every start, and every hook, depend on the network and on git.
So from a temporary environment, Quoth installs a copy of itself into one that lasts.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ...errors import SettingsError
from . import archives

_SCRIPT = "quoth.exe" if sys.platform == "win32" else "quoth"
_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
_INSTALL_SECONDS = 900


@dataclass(frozen=True)
class Launcher:
    command: tuple[str, ...]
    to_install: Path | None = None  # the environment that the command needs, unless it is up to date


def find() -> Launcher:
    if any(is_temporary(Path(place)) for place in (sys.prefix, __file__)):
        folder = platformdirs.user_data_path("quoth", appauthor=False) / "environment"
        script, installed = folder / _SCRIPTS / _SCRIPT, folder / archives.WHEEL_NAME
        is_whole = all(path.exists() for path in (script, _python(folder), installed))
        return Launcher((str(script),), None if is_whole and installed.read_bytes() == archives.wheel() else folder)
    script = Path(sysconfig.get_path("scripts")) / _SCRIPT
    # Without -P, a project's own `click.py` would be imported in place of ours.
    return Launcher((str(script),) if script.is_file() else (sys.executable, "-P", "-m", "quoth"))


def is_temporary(path: Path) -> bool:
    folders = path.resolve().parents
    # uv and pipx tag their caches. uv tags each lasting environment too, to keep it out of backups.
    if any(os.path.isfile(f / "CACHEDIR.TAG") and not os.path.isfile(f / "pyvenv.cfg") for f in folders):
        return True
    temporary = Path(tempfile.gettempdir()).resolve()
    # A home in the temporary folder, as in a sandbox, lasts no longer than the environment does.
    return temporary in folders and not Path.home().resolve().is_relative_to(temporary)


def install(folder: Path) -> None:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            wheel = Path(scratch, archives.WHEEL_NAME)
            wheel.write_bytes(archives.wheel())
            for step in _steps(folder, wheel):
                subprocess.run(step, cwd=scratch, check=True, capture_output=True, timeout=_INSTALL_SECONDS)
            shutil.copy(wheel, folder)  # last, as the sign of a whole installation
    except (OSError, subprocess.SubprocessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        raise SettingsError(
            f"Quoth is running from a temporary environment, and could not install itself in {folder}:\n"
            f"{said[-600:] or error}\nNo config was changed. "
            f'Install it with `uv tool install "{_source()}"` or with pipx, then run `quoth setup` from there.'
        ) from None


def _steps(folder: Path, wheel: Path) -> list[list[str]]:
    python = str(_python(folder))
    if uv := os.environ.get("UV") or shutil.which("uv"):
        # uv makes the environment from the Python behind this one, which is not temporary.
        return [
            [uv, "venv", "--allow-existing", "--python", sys.executable, str(folder)],
            [uv, "pip", "install", "--python", python, "--compile-bytecode", "--reinstall-package=quoth", str(wheel)],
        ]
    pip = [python, "-m", "pip", "install", str(wheel)]
    return [[sys.executable, "-m", "venv", str(folder)], pip, [*pip, "--force-reinstall", "--no-deps"]]


def _python(folder: Path) -> Path:
    return folder / _SCRIPTS / ("python.exe" if sys.platform == "win32" else "python")


def _source() -> str:
    """Where this copy came from. Never the bare name, which on PyPI is not ours."""
    origin = json.loads(archives.distribution().read_text("direct_url.json") or "{}")
    vcs = origin.get("vcs_info", {}).get("vcs")
    return f"{vcs}+{origin['url']}" if vcs else str(origin.get("url", "/path/to/quoth"))
