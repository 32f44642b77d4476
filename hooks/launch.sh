#!/bin/sh
# A marketplace plugin does not bring the binary. Without it, say once how to get it, and block nothing.
on_path=$(command -v inner-os)
# What npm puts on the PATH may be a launcher that starts Node, so the binary in its package comes first.
npm=${on_path%/*}
for program in \
    "$npm"/../lib/node_modules/inner-os/node_modules/@inner-os/*/bin/inner-os \
    "$npm"/../lib/node_modules/@inner-os/*/bin/inner-os \
    "$npm"/node_modules/inner-os/node_modules/@inner-os/*/bin/inner-os.exe \
    "$npm"/../@inner-os/*/bin/inner-os \
    "$on_path" \
    "${INNER_OS_HOME:-$HOME/.inner-os}/bin/inner-os" \
    "${XDG_BIN_HOME:-$HOME/.local/bin}/inner-os" \
    "${CARGO_HOME:-$HOME/.cargo}/bin/inner-os" \
    "$HOME"/Library/Python/*/bin/inner-os \
    "$HOME"/AppData/Roaming/Python/*/Scripts/inner-os.exe; do
    [ -n "$on_path" ] || case $program in /..* | /node_modules/*) continue ;; esac
    [ -f "$program" ] && [ -x "$program" ] && exec "$program" "$@"
done

cat >/dev/null
told="${CLAUDE_PLUGIN_DATA:-$HOME/.inner-os}/told-how-to-install"
if [ "$1" = session-start ] && [ ! -e "$told" ]; then
    (umask 077 && mkdir -p "${told%/*}" && : >"$told") 2>/dev/null
    echo '{"systemMessage": "inner-os: the plugin is installed, but not its program. Install one of its packages, as docs/install.md says, or in a clone run: cargo install --path ."}'
fi
exit 0
