# shellcheck shell=bash
# Installs what is missing and builds. Sourced by ./run, ./run-tests and .ci/run.
# Everything here prints to standard error, which leaves standard output to the program.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${ONNXSCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/onnxscope}
# shellcheck source=installer/environment.conf
source "$ROOT/installer/environment.conf"

say() { printf 'onnxscope: %s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 2
}

# A prefix is named after its package list, so a changed pin gets a fresh one.
prefix_for() { printf '%s/%s-%s' "$CACHE" "$1" "$(printf '%s' "$2" | cksum | cut -d' ' -f1)"; }

LIBRARY_PREFIX=$(prefix_for libraries "$CONDA_LIBRARIES")
PYTHON_PREFIX=$(prefix_for python "$CONDA_PYTHON")
PYTORCH_PREFIX=$(prefix_for pytorch "$CONDA_PYTORCH")

install_apt() {
    local wanted installed package missing=() sudo=()
    read -r -d '' -a wanted <<<"$1" || true
    if ! command -v dpkg-query >/dev/null; then
        [ -d "$ROOT/build" ] || say "this system has no apt; it needs its own builds of: ${wanted[*]}"
        return
    fi
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || true)
    for package in "${wanted[@]}"; do
        [[ $installed$'\n' == *"installed $package"$'\n'* &&
            $installed$'\n' != *"-installed $package"$'\n'* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    if [ "$(id -u)" -ne 0 ]; then
        command -v sudo >/dev/null ||
            fail "sudo is missing. As root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    say "installing with apt: ${missing[*]}"
    "${sudo[@]}" apt-get update -qq >&2 </dev/null || say "apt-get update failed; trying the old lists"
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null ||
        fail "apt could not install the packages; its message is above"
}

find_conda() {
    local tool
    for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
        command -v "$tool" 2>/dev/null && return
    done
    fail "libonnx comes from conda-forge, which needs micromamba, mamba or conda, and none is on PATH.
  micromamba is a single executable: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
  Put it on PATH and run this again."
}

# A package must carry them, and conda keeps them only in a cache that users clear.
keep_licences() {
    local record unpacked name
    for record in "$1"/conda-meta/*.json; do
        unpacked=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
        name=$(basename "${record%-*-*}")
        [ -d "$unpacked/info/licenses" ] || continue
        mkdir -p "$1/share/licenses/$name"
        cp -r "$unpacked/info/licenses/." "$1/share/licenses/$name"
    done
}

install_conda() {
    local prefix=$1 packages conda
    [ ! -e "$prefix/.complete" ] || return 0
    read -r -d '' -a packages <<<"$2" || true
    conda=$(find_conda) || exit
    mkdir -p "$CACHE"
    (
        flock 9
        [ ! -e "$prefix/.complete" ] || exit 0
        say "installing from conda-forge into $prefix: ${packages[*]}"
        rm -rf "$prefix"
        "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            "${packages[@]}" >&2 </dev/null || fail "$conda failed; its message is above"
        keep_licences "$prefix"
        touch "$prefix/.complete"
    ) 9>"$CACHE/install.lock" || exit
}

install_for_building() {
    # Checked first, so that nobody waits for apt only to learn that conda is missing.
    [ -e "$LIBRARY_PREFIX/.complete" ] || find_conda >/dev/null
    install_apt "$APT_BUILD"
    install_conda "$LIBRARY_PREFIX" "$CONDA_LIBRARIES"
}

install_for_testing() {
    install_for_building
    install_apt "$APT_TESTS"
    install_conda "$PYTHON_PREFIX" "$CONDA_PYTHON"
}

install_pytorch() {
    install_conda "$PYTORCH_PREFIX" "$CONDA_PYTORCH"
    export ONNXSCOPE_TORCH_PYTHON=$PYTORCH_PREFIX/bin/python
}

# Runs a build tool with a compiler cache that every checkout shares.
with_ccache() {
    CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_BASEDIR=$ROOT CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 \
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "$@"
}

# configure PRESET
configure() {
    local folder=$ROOT/build/$1 settings strict=${ONNXSCOPE_WARNINGS_AS_ERRORS:-OFF}
    settings="$ROOT $LIBRARY_PREFIX $PYTHON_PREFIX $(cksum <"$ROOT/CMakePresets.json")"
    [ "$strict" = OFF ] || settings+=" $strict"
    [ "$(cat "$folder/.configured" 2>/dev/null)" != "$settings" ] || return 0
    say "configuring build/$1"
    with_ccache cmake -S "$ROOT" --preset "$1" --fresh --log-level=WARNING \
        -DCMAKE_PREFIX_PATH="$LIBRARY_PREFIX" -DONNXSCOPE_TEST_PYTHON="$PYTHON_PREFIX/bin/python" \
        -DONNXSCOPE_WARNINGS_AS_ERRORS="$strict" >&2 </dev/null || fail "CMake could not configure the build; its message is above"
    printf '%s' "$settings" >"$folder/.configured"
}

# build PRESET TARGET
build() {
    local folder=$ROOT/build/$1
    mkdir -p "$folder"
    (
        flock 9
        configure "$1"
        [[ $(ninja -C "$folder" -n "$2" 2>&1) != *"no work to do"* ]] || exit 0
        say "building $2 in build/$1"
        with_ccache ninja -C "$folder" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$2" >&2 </dev/null ||
            fail "the build failed; the compiler's message is above"
    ) 9>"$folder/.lock" || exit
}

make_packages() {
    install_apt "$APT_PACKAGING"
    build release onnxscope
    say "packaging"
    (umask 022 && cpack --config "$ROOT/build/release/CPackConfig.cmake" -B "$ROOT/build" >&2 </dev/null) ||
        fail "CPack failed; its message is above"
    local version
    version=$("$ROOT/build/release/onnxscope" --version)
    (umask 022 && "$ROOT/installer/make-archive" "$ROOT/build/release" \
        "$ROOT/build/onnxscope-${version##* }-linux-$(uname -m).tar.gz" >&2 </dev/null) ||
        fail "the archive could not be made; the message is above"
}
