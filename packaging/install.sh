#!/bin/sh
# Installs inner-os from this system's archive: the one beside this script, or else the release's.
# INNER_OS_BIN chooses the folder, and INNER_OS_DOWNLOAD_URL where the release's files are.
set -eu
version=@VERSION@
url=${INNER_OS_DOWNLOAD_URL:-@URL@}
folder=${INNER_OS_BIN:-${XDG_BIN_HOME:-$HOME/.local/bin}}

die() {
    echo "error: $*" >&2
    exit 1
}

case $(uname -m) in
x86_64 | amd64) cpu=x86_64 ;;
aarch64 | arm64) cpu=aarch64 ;;
*) die "there is no build for $(uname -m); build one with cargo" ;;
esac
case $(uname -s) in
Linux) name=inner-os-$cpu-unknown-linux-gnu-v$version ;;
Darwin) name=inner-os-$cpu-apple-darwin-v$version ;;
*) die "there is no build for $(uname -s); on Windows, run install.ps1" ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for file in "$name.tar.gz" "$name.tar.gz.sha256"; do
    # Piped into sh, this script has no folder, and the working folder is not to be trusted.
    if [ -f "$0" ] && [ -f "$(dirname "$0")/$file" ]; then
        cp "$(dirname "$0")/$file" "$scratch"
    else
        [ -n "$url" ] || die "$file is not beside this script"
        curl --fail --silent --show-error --location --output "$scratch/$file" "$url/$file"
    fi
done
checker=$(command -v sha256sum || echo "shasum -a 256")
(cd "$scratch" && $checker -c "$name.tar.gz.sha256" >/dev/null) || die "$name.tar.gz is damaged: its checksum differs"
tar -xzf "$scratch/$name.tar.gz" -C "$scratch"

# By a rename, so that hooks which are running never see half a file.
mkdir -p "$folder"
cp "$scratch/$name/inner-os" "$folder/.inner-os.new"
mv -f "$folder/.inner-os.new" "$folder/inner-os"

echo "inner-os $version is in $folder. Next: inner-os install --all"
case ":$PATH:" in
*":$folder:"*) ;;
*) echo "That folder is not on your PATH. Add it, or give the whole path." ;;
esac
