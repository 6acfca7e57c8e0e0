"""Installs conda packages with nothing but Python, writing only inside STAGING.

Usage: install_by_rattler.py STAGING PREFIX CHANNEL SPEC...
"""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

RATTLER = "py-rattler==0.30.0"
OLDEST_PYTHON = 10
NEWEST_PYTHON = 20
PR_SET_PDEATHSIG = 1


def use_recent_python():
    """Long-term distributions keep an old `python3`, and offer newer ones beside it."""
    if sys.version_info >= (3, OLDEST_PYTHON):
        return
    for minor in range(NEWEST_PYTHON, OLDEST_PYTHON - 1, -1):
        python = shutil.which(f"python3.{minor}")
        if python and succeeds([python, "-c", f"import sys; assert sys.version_info >= (3, {OLDEST_PYTHON})"]):
            os.execv(python, [python, *sys.argv])
    sys.exit(f"{sys.executable} is too old; install Python 3.{OLDEST_PYTHON} or later, or micromamba")


def die_with_parent():
    """Best effort: a pip that is left behind ends by itself."""
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import ctypes
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))


def succeeds(command, output=subprocess.DEVNULL):
    return subprocess.call(command, stdout=output, stderr=output, preexec_fn=die_with_parent) == 0


def find_pip(staging):
    """Any pip will do, since the wheel fits every recent Python."""
    if succeeds([sys.executable, "-m", "pip", "--version"]):
        return [sys.executable, "-m", "pip"]
    if succeeds([sys.executable, "-m", "venv", str(staging / "venv")]):
        return [str(staging / "venv/bin/python"), "-m", "pip"]
    for name in ("pip3", "pip"):
        if shutil.which(name) and succeeds([name, "--version"]):
            return [name]
    sys.exit(f"{sys.executable} has neither pip nor ensurepip; install pip "
             "(`apt install python3-pip` or `dnf install python3-pip`), or micromamba")


def import_rattler(staging):
    target = str(staging / "python")
    install = ["install", "--target", target, "--no-user", "--no-cache-dir", "--no-deps", "--only-binary=:all:"]
    os.environ["PIP_REQUIRE_VIRTUALENV"] = "0"
    if not succeeds([*find_pip(staging), *install, RATTLER], output=sys.stderr):
        sys.exit(f"pip could not install {RATTLER}; check that it can reach its index, or install micromamba")
    sys.path.insert(0, target)
    import rattler
    return rattler


async def install(rattler, staging, prefix, channel, specs):
    client = rattler.Client.default_client()
    gateway = rattler.Gateway(cache_dir=staging / "index", client=client)
    records = await rattler.solve([channel], specs, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=staging / "packages", client=client, show_progress=False)


def main():
    use_recent_python()
    staging, prefix, channel, *specs = sys.argv[1:]
    rattler = import_rattler(Path(staging))
    status = 0
    try:
        asyncio.run(install(rattler, Path(staging), prefix, channel, specs))
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        status = 1
    # Rattler's threads can crash an interpreter that is shutting down, which would hide the outcome.
    os._exit(status)


main()
