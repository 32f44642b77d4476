# shellcheck shell=sh
# Shared by the scripts beside it, which run from the repository's root.

# The pinned hosts, linters and toolchains, kept between runs.
export tools="${INNER_OS_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/inner-os-tests}"
# A static binary starts a third faster, and runs on any Linux.
export static_flags="-C target-feature=+crt-static -C relocation-model=static"

die() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# Notes a part of the tests that cannot run here. scripts/test lists them at its end.
leave_out() {
    echo "$*" >>"${INNER_OS_LEFT_OUT:-/dev/stderr}"
}

# Whether all the programs after $1 are here. If not, $1 is left out.
can_run() {
    part=$1
    shift
    for program in "$@"; do
        has "$program" && continue
        leave_out "$part: ${program##*/} is missing"
        return 1
    done
}

# Makes a Python environment in $1, gives the other arguments to pip, and sets $python.
make_venv() {
    folder=$1
    shift
    python=$(command -v python3 || command -v python) || die "Python 3.11 or later is needed"
    [ -d "$folder" ] || "$python" -m venv "$folder" || return
    python=$folder/bin/python
    [ -e "$python" ] || python=$folder/Scripts/python
    "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

# Installs to $1/bin, statically linked where that is possible.
install_fastest() {
    has cargo || die "Rust is needed to build inner-os: get it from https://rustup.rs"
    if [ "$(uname)" = Linux ]; then
        RUSTFLAGS=$static_flags \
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

# Runs a command with the second Rust toolchain, which can build for Windows and macOS.
with_cross_rust() {
    PATH=$tools/rust/bin:$PATH CARGO_TARGET_DIR=target/cross CARGO_PROFILE_DEV_DEBUG=false "$@"
}
