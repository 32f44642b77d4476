# shellcheck shell=sh
# Shared by the scripts beside it, which run from the repository's root.

# The pinned hosts and linters: about 5 GB, kept between runs.
export tools="${INNER_OS_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/inner-os-tests}"

die() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# Installs to $1/bin. A static binary starts a third faster, so try that first where it is possible.
install_fastest() {
    has cargo || die "Rust is needed to build inner-os: get it from https://rustup.rs"
    if [ "$(uname)" = Linux ]; then
        RUSTFLAGS="-C target-feature=+crt-static -C relocation-model=static" \
            cargo install --path . --locked --force --root "$1" --target "$(rustc --print host-tuple)" && return
        echo "A static build is not possible here, so this one is linked dynamically." >&2
    fi
    cargo install --path . --locked --force --root "$1"
}

# Runs a command with loopback as its only network, where the system allows that.
offline() {
    for flags in --net "--net --map-root-user"; do
        # shellcheck disable=SC2086 # the flags are separate words
        if unshare $flags ip link set lo up 2>/dev/null; then
            unshare $flags sh -c 'ip link set lo up && exec "$@"' sh "$@"
            return
        fi
    done
    echo "note: no network namespace can be made here, so the hosts are not cut off from the network" >&2
    "$@"
}
