"""Set up this checkout in .venv-run, then run something in it. Needs only Python.

python run.py demo        open the demo; any other facealign command works too
python run.py test        run the tests; further arguments go to pytest
python run.py lint        check formatting, style, types, imports and the napari manifest
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv-run"  # not .venv, which may be the user's own
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
VERSION = (ROOT / ".python-version").read_text().strip()  # newer ones lack builds of our libraries

# What Qt and OpenGL load on Linux, and the Debian or Ubuntu package of each.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
TEST_PROGRAMS = {"Xvfb": "xvfb", "xauth": "xauth", "xdotool": "xdotool"}
LINTERS = (
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports"],
    ["npe2", "validate", "--imports", "src/napari_facealign/napari.yaml"],
)


def main(arguments):
    if not arguments:
        return __doc__
    if "{}.{}".format(*sys.version_info) != VERSION:
        return wait_for([wanted_python(), __file__, *arguments])
    command = arguments[0]
    if sys.platform == "linux" and command in ("demo", "open", "test", "lint"):
        install_system_packages(missing_packages(TEST_PROGRAMS if command == "test" else {}))
    install("qt,video,test,lint" if command in ("test", "lint") else "qt,video")
    if command == "test":
        return run(["pytest", *arguments[1:]], cwd=ROOT)
    if command == "lint":
        return max([abs(run(linter, cwd=ROOT)) for linter in LINTERS])
    return run(["facealign", *arguments])


def wanted_python():
    """The path of Python `VERSION`."""
    launcher = ["py", "-" + VERSION] if os.name == "nt" else ["python" + VERSION]
    if shutil.which(launcher[0]):
        # From the checkout, where a version manager reads .python-version.
        ask = [*launcher, "-c", "import os, sys; os.write(1, os.fsencode(sys.executable))"]
        if path := subprocess.run(ask, cwd=ROOT, stdout=subprocess.PIPE).stdout:
            return os.fsdecode(path)
    sys.exit(f"This needs Python {VERSION}. Install it beside your own, then run this again.")


def run(command, cwd=None):
    environment = dict(os.environ, PATH=str(PROGRAMS) + os.pathsep + os.environ.get("PATH", ""))
    return wait_for([PROGRAMS / command[0], *command[1:]], cwd=cwd, env=environment)


def wait_for(command, **options):
    with subprocess.Popen(command, **options) as child:
        while True:
            try:
                return child.wait()
            except KeyboardInterrupt:  # it got the same Ctrl+C, and needs time to finish cleanly
                continue


def install(extras):
    """Install the package with these extras, unless that was done for this pyproject.toml."""
    stamp = VENV / ("installed-" + extras)
    purpose = bytes(ROOT) + VERSION.encode()
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + purpose).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == state:
        return
    print("Installing into", VENV, "(a few minutes, once)", file=sys.stderr, flush=True)
    # An environment stops working when it is moved, or when its Python is removed or outdated.
    origin = VENV / "made-for"
    if not (PYTHON.exists() and origin.exists() and origin.read_bytes() == purpose):
        if find_spec("ensurepip") is None:  # Debian and Ubuntu ship it apart from Python
            install_system_packages(["python3-venv"])
        require([sys.executable, "-m", "venv", "--clear", VENV])
        origin.write_bytes(purpose)
    require([PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[" + extras + "]"])
    stamp.write_text(state)


def require(command):
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr) != 0:
        sys.exit("Set-up stopped, because this failed: " + " ".join(map(str, command)))


def missing_packages(programs):
    missing = [package for program, package in programs.items() if not shutil.which(program)]
    for library, package in LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    if "libgl1" in missing or "xvfb" in missing:
        missing.append("libgl1-mesa-dri")  # OpenGL with no graphics card
    return missing


def install_system_packages(packages):
    if not packages:
        return
    names = " ".join(packages)
    # With no terminal, sudo must fail at once and not wait for a password.
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    if all(shutil.which(program) for program in ["apt-get", *sudo[:1]]):
        print("Installing system packages:", names, file=sys.stderr, flush=True)
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.call([*apt, "update"], stdout=subprocess.DEVNULL)
        command = [*apt, "install", "--yes", "--no-install-recommends", *packages]
        if subprocess.call(command, stdout=subprocess.DEVNULL) == 0:
            return
    sys.exit("Install these system packages (Debian's names), then run this again: " + names)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
