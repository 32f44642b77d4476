#!/bin/sh
# A marketplace plugin does not bring the binary. Without it, say once how to get it, and block nothing.
for program in "$(command -v inner-os)" "${CARGO_HOME:-$HOME/.cargo}/bin/inner-os" "$HOME/.local/bin/inner-os"; do
    [ -f "$program" ] && [ -x "$program" ] && exec "$program" "$@"
done

cat >/dev/null
told="${CLAUDE_PLUGIN_DATA:-$HOME/.inner-os}/told-how-to-install"
if [ "$1" = session-start ] && [ ! -e "$told" ]; then
    (umask 077 && mkdir -p "${told%/*}" && : >"$told") 2>/dev/null
    echo '{"systemMessage": "inner-os: the plugin is installed, but not its program. In a clone of the repository, run: cargo install --path ."}'
fi
exit 0
