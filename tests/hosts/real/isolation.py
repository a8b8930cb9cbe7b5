"""Fetching a pinned host, and the namespaces that it runs in: loopback only, with a home and a /tmp of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.hosts.real.hosts import HOME

CHECKOUT = Path(__file__).resolve().parents[3]


def fetch(host, cache):
    """Install the host under `cache` unless it is there, and return the folder that holds its command."""
    folder = cache / f"{host.name}-{host.version}"
    python = host.is_python
    if not (folder / "installed").exists():
        print(f"Installing {host.package} {host.version} in {folder}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        if python:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin/pip", "install", "-q", f"{host.package}=={host.version}"], check=True)
        else:
            package = f"{host.package}@{host.version}"
            subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", package], check=True)
        (folder / "installed").touch()
    return folder / ("bin" if python else "node_modules/.bin")


def unshare():
    """The start of a command that runs in new namespaces, whose processes all end with it."""
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    return ["unshare", *user, "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


def furnish(scratch, cache):
    """Inside the namespaces: hide /home and /tmp but for the tools, and mount `scratch` as the home folder."""
    if os.getpid() != 1:
        raise SystemExit("This step runs only inside the namespaces that scripts/test-hosts makes.")
    node = Path(shutil.which("node") or "/usr/bin/node").resolve().parent
    libraries = node.parent.glob("lib")  # some builds of Node.js keep most of it there
    tools = {Path(path).resolve() for path in (CHECKOUT, cache, sys.prefix, sys.base_prefix, node, *libraries)}
    mounts = [(scratch, HOME), *((path, path) for path in sorted(tools) if path.parts[1] in ("home", "tmp"))]
    held = [(os.open(source, os.O_RDONLY), target) for source, target in mounts]
    for hidden in ("/home", "/tmp"):
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", hidden], check=True)
    for descriptor, target in held:
        target.mkdir(parents=True, exist_ok=True)
        subprocess.run(["mount", "--no-canonicalize", "--bind", f"/proc/1/fd/{descriptor}", target], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    return node
