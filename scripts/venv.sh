# Sourced by the other scripts. `use_venv FOLDER EXTRAS` makes a virtual environment in the checkout on first use,
# and again when pyproject.toml changes, then sets $bin. It prints only to stderr, since stdout may be an MCP wire.

root=$(cd "$(dirname "$0")/.." && pwd -P)

use_venv() {
    venv="$root/$1"
    wanted="$root $2 $(cksum <"$root/pyproject.toml")"
    if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
        make_venv "$2" >&2 </dev/null || exit 1
        echo "$wanted" >"$venv/installed"
    fi
    find_bin
}

find_bin() {
    bin="$venv/bin"
    [ -d "$bin" ] || bin="$venv/Scripts"
}

make_venv() {
    for python in ${PYTHON:-python3 python python3.15 python3.14 python3.13 python3.12 python3.11} ""; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    if [ -z "$python" ]; then
        echo "Vlk needs Python 3.11 or newer. Install it, or name it in the variable PYTHON."
        return 1
    fi
    echo "Setting up $venv (first use only)..."
    "$python" -m venv --clear "$venv" && find_bin &&
        "$bin/python" -m pip install --quiet --disable-pip-version-check --editable "$root$1"
}
