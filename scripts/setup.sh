# shellcheck shell=bash
# The set-up that the scripts and CI share. Each function does nothing when its work is done.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/build/venv
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
conda=${MAMBA_EXE:-${CONDA_EXE:-$(type -P micromamba mamba conda | head -n 1 || true)}}

# Every Debian package that the project uses. environment.yml names those of conda-forge.
build_packages=(
    g++ cmake ninja-build pkg-config libcli11-dev libeigen3-dev libfmt-dev libgtest-dev
    librandom123-dev libsbml5-dev libsuitesparse-dev libutfcpp-dev libxbyak-dev
    libxml2-dev libyaml-cpp-dev libbz2-dev libmd-dev zlib1g-dev python3-dev python3-venv
    libcpp-httplib-dev nlohmann-json3-dev python3-plotly
)
test_packages=(ca-certificates dpkg-dev file git make)
browser_packages=(chromium chromium-driver fonts-dejavu-core)
bench_packages=(libboost-dev time)
docs_packages=(doxygen python3-venv)
ci_packages=(clang clang-format clang-tidy libclang-rt-dev llvm googletest qemu-user shellcheck)
ci_packages+=(eslint node-typescript)
if [[ $(uname -m) != aarch64 ]]; then
    ci_packages+=(g++-aarch64-linux-gnu)
fi

# missing_from_debian GROUP...: prints the packages that are not installed.
missing_from_debian() {
    local wanted=() group name installed
    for group; do
        case $group in
        build) wanted+=("${build_packages[@]}") ;;
        test) wanted+=("${test_packages[@]}") ;;
        browser) wanted+=("${browser_packages[@]}") ;;
        bench) wanted+=("${bench_packages[@]}") ;;
        docs) wanted+=("${docs_packages[@]}") ;;
        ci) wanted+=("${ci_packages[@]}") ;;
        esac
    done
    installed=$(dpkg-query -W -f '[${Package} ${db:Status-Status}]' "${wanted[@]}" 2>/dev/null || true)
    for name in "${wanted[@]}"; do
        [[ $installed == *"[$name installed]"* ]] || echo "$name"
    done
}

# install_from_debian GROUP...: other systems must have the equivalent packages already.
install_from_debian() {
    if ! command -v dpkg-query >/dev/null; then
        type cmake ninja >/dev/null 2>&1 && return 0
        echo "Put conda, mamba or micromamba on PATH, or install the equivalents of:" >&2
        echo "${build_packages[*]}" >&2
        return 1
    fi
    local missing as_root=()
    mapfile -t missing < <(missing_from_debian "$@")
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "As root, first run: apt-get update && apt-get install ${missing[*]}" >&2
            echo "Without root, put conda, mamba or micromamba on PATH instead." >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq || echo "Going on with the package lists at hand" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# conda_environment FOLDER PACKAGE...
conda_environment() {
    [[ $(cat "$1/made-from" 2>/dev/null) != "$*" ]] || return 0
    if [[ -z $conda ]]; then
        echo "This needs conda, mamba or micromamba on PATH" >&2
        return 1
    fi
    echo "Installing packages from conda-forge in $1" >&2
    rm -rf "$1"
    local log
    if ! log=$("$conda" create --yes --prefix "$1" --override-channels -c conda-forge "${@:2}" 2>&1); then
        echo "$log" >&2
        return 1
    fi
    echo "$*" >"$1/made-from"
}

# build_with_conda FOLDER [PACKAGE...]: later builds use environment.yml's packages, and these.
build_with_conda() {
    # shellcheck disable=SC2046 # One word for each package.
    conda_environment "$1" $(sed -n '/^dependencies:/,$s/^  - //p' "$root/environment.yml") "${@:2}"
    export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1 CXX=$1/bin/c++
}

# A checkout keeps to conda once it has used it, and turns to it where apt would need a password.
default_packages() {
    if [[ -d $root/build/conda ]]; then
        echo conda
    elif [[ -z $conda ]] || { ((EUID == 0)) && command -v apt-get >/dev/null; } ||
        [[ -z $(missing_from_debian build) ]]; then
        echo system
    else
        echo conda
    fi
}

# install_packages GROUP...: build, test, browser, bench, docs or ci. conda-forge stands in for the
# first two.
install_packages() {
    case ${ODEWIRE_PACKAGES:-$(default_packages)} in
    system) install_from_debian "$@" ;;
    conda)
        # What other packages have built cannot be mixed with these.
        [[ -d $root/build/conda ]] || rm -rf "$venv" "$root"/build/*/CMakeCache.txt
        build_with_conda "$root/build/conda"
        ;;
    *)
        echo "ODEWIRE_PACKAGES must be system or conda" >&2
        return 1
        ;;
    esac
}

# install_requirements FILE ENVIRONMENT
install_requirements() {
    if ! cmp -s "$1" "$2/requirements.txt" || [[ ! -x $2/bin/python ]]; then
        python3 -m venv "$2"
        "$2/bin/python" -m pip install --quiet --disable-pip-version-check -r "$1"
        cp "$1" "$2/requirements.txt"
    fi
}

install_python_packages() {
    install_requirements "$root/scripts/requirements.txt" "$venv"
}

# configure PRESET [-DNAME=VALUE...]
configure() {
    local preset=$1 folder=$root/build/$1
    shift
    if [[ ! -f $folder/build.ninja ]] ||
        ! grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$folder/CMakeCache.txt"; then
        set -- --fresh "$@" # The checkout is new, or has moved.
    fi
    if (($#)); then
        (cd "$root" && cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null)
    fi
}

# build PRESET [TARGET...]: shows its progress on a terminal, and otherwise only complaints.
build() {
    local ninja=(ninja -j "$jobs" "${@:2}")
    if [[ -t 1 ]]; then
        (cd "$root/build/$1" && "${ninja[@]}")
    else
        (cd "$root/build/$1" && "${ninja[@]}" --quiet) | sed '/^ninja: no work to do/d; /^-- /d'
    fi
}

configure_with_python() {
    install_python_packages
    configure "$@" -DODEWIRE_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python"
}
