"""Other tools, each installed in an environment of its own because their pins clash."""

import subprocess
import venv
from pathlib import Path


def environment(package: str) -> Path:
    """Return the Python of an environment that holds `package`."""
    home = Path(__file__).parent / ".peers" / package
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", package], check=True)
        (home / "ready").touch()
    return home / "bin" / "python"
