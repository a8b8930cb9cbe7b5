"""Run Vlk inside the real hosts, against a scripted model. Needs Linux, unshare, ip, git, Node.js 22 and npm."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.hosts.real import claude_cases, claude_cost, isolation
from tests.hosts.real.capture import capture
from tests.hosts.real.desk import Desk
from tests.hosts.real.hosts import HOSTS
from tests.hosts.real.scenario import everything

SCENARIOS = {"all": everything, "capture": capture}
CLAUDES_OWN = {"cost": claude_cost.passing_calls, "awkward": claude_cases.record}


def main():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "vlk-test-hosts")
    parser = argparse.ArgumentParser("scripts/test-hosts", description=__doc__)
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=f"{', '.join(HOSTS)} (default: all)")
    parser.add_argument("--cache", type=Path, default=cache, help="where the hosts are installed (%(default)s)")
    parser.set_defaults(scenario="all")
    for name, purpose in (
        ("capture", "record tests/hosts/captures anew"),
        ("awkward", "record Claude Code's awkward calls anew"),
        ("cost", "measure the hooks' CPU in Claude Code"),
    ):
        parser.add_argument(f"--{name}", dest="scenario", action="store_const", const=name, help=f"{purpose} instead")
    parser.add_argument("--keep", action="store_true", help="keep the home folder of a host that passes too")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.cache = options.cache.resolve()
    if unknown := set(options.hosts) - set(HOSTS):
        parser.error(f"no such host: {', '.join(unknown)}")
    if missing := [tool for tool in ("unshare", "ip", "git", "node", "npm") if not shutil.which(tool)]:
        parser.error(f"install {', '.join(missing)} first")
    if options.scenario in CLAUDES_OWN:
        options.hosts = ["claude"]
    run = inside if options.inside else outside
    results = [run(HOSTS[name], options) for name in options.hosts or HOSTS]
    return 0 if all(results) else 1


def outside(host, options):
    isolation.fetch(host, options.cache)
    home = tempfile.mkdtemp(prefix=f"{host.name}-home-", dir=options.cache)
    print(f"{host.package} {host.version}", flush=True)
    again = [sys.executable, "-m", "tests.hosts.real", host.name, "--cache", options.cache, "--inside", home]
    again += [] if options.scenario == "all" else [f"--{options.scenario}"]
    failed = subprocess.call([*isolation.unshare(), *again], cwd=isolation.CHECKOUT)
    if failed or options.keep:
        print(f"  The home folder is kept, with the commands and requests in {home}/logs", flush=True)
    else:
        shutil.rmtree(home)
    return not failed


def inside(host, options):
    node = isolation.furnish(options.inside, options.cache)
    desk = Desk(host, [isolation.fetch(host, options.cache), node])
    if host.version not in (version := desk.run(host.program, "--version").stdout):
        sys.exit(f"This is not {host.version}: {version}")
    passed = True
    for name, fault in (SCENARIOS | CLAUDES_OWN)[options.scenario](desk):
        print(f"  FAIL  {name}: {fault}" if fault else f"  ok    {name}", flush=True)
        passed = passed and not fault
    return passed


if __name__ == "__main__":
    sys.exit(main())
