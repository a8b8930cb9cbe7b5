# The plugin's way into Vlk: `run.sh serve`, or `run.sh EVENT` for a hook, which always ends with status 0.

program=$(command -v vlk-core) || program=$HOME/.local/bin/vlk-core
missing="Vlk's plugin needs the vlk-core program. Install it with pipx from Vlk's repository, and start again."
unset PYTHONPATH PYTHONHOME  # the project's own could hide the modules that Vlk needs

# Where `vlk-core install` has set Vlk up too, that set-up does the work and the plugin stands back.
is_installed() {
    grep -Eqs 'vlk(-core|2)?[^ ]* hook claude|vlk-core\.exe"' "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
        "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.json" "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json"
}

if [ "$1" = serve ]; then
    [ -x "$program" ] || { echo "$missing" >&2; exit 1; }
    is_installed && exec "$program" serve --tools none
    exec "$program" serve --tools core
fi

if is_installed; then
    cat >/dev/null  # or a large event would meet a closed pipe
elif [ -x "$program" ]; then
    "$program" hook claude
elif [ "$1" = SessionStart ]; then
    printf '{"systemMessage": "%s"}\n' "$missing"
fi
exit 0
