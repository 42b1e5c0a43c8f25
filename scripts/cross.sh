# shellcheck shell=bash
# What the builds for Windows and macOS share. They run on Debian, and take their libraries from its
# packages: headers as they are installed, and the rest from source.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
sources=$root/build/sources
launcher=$(command -v ccache || true)

# Uses lists of its own, so that the system's need name no source packages.
fetch_sources() {
    [[ ! -f $sources/fetched ]] || return 0
    local package
    rm -rf "$sources"
    mkdir -p "$sources"/lists/partial
    # shellcheck disable=SC2016 # They are apt's variables.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' 'Label: Debian' | sort -u >"$sources/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$sources/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$sources/lists" -o "Dir::Cache=$sources" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    for package in fmtlib suitesparse yaml-cpp cpp-httplib; do
        (cd "$sources" && "${apt[@]}" source --download-only "$package")
        mkdir "$sources/$package"
        tar -xf "$sources/$package"_*.orig.tar.?z -C "$sources/$package" --strip-components=1
    done
    touch "$sources/fetched"
}

# archive PREFIX NAME COMPILER SOURCE...
archive() {
    local prefix=$1 name=$2 compiler=$3 objects=$1/objects/$2
    shift 3
    [[ ! -f $prefix/lib/lib$name.a ]] || return 0
    mkdir -p "$objects"
    (cd "$objects" && "$compiler" -c -w -DNDEBUG "${OPTIMISE:--O2}" -I"$prefix/include" "$@")
    llvm-ar rcs "$prefix/lib/lib$name.a" "$objects"/*.o*
}

# provide PREFIX PACKAGE TARGET [ARCHIVE]: lets find_package(PACKAGE) succeed.
provide() {
    mkdir -p "$1/lib/cmake/$2"
    cat >"$1/lib/cmake/$2/$2Config.cmake" <<END
if(NOT TARGET $3)
  add_library($3 INTERFACE IMPORTED)
  target_include_directories($3 INTERFACE "$1/include")
  target_link_libraries($3 INTERFACE ${4:+"\"$1/lib/lib$4.a\""})
endif()
END
}

# make_prefix PREFIX CC CXX: Debian's own CMake packages would bring in the headers of glibc.
make_prefix() {
    local prefix=$1 cc=$2 cxx=$3 suite=$sources/suitesparse
    [[ ! -f $prefix/made ]] || return 0
    fetch_sources
    mkdir -p "$prefix"/{include,lib}
    ln -sf /usr/include/{CLI,eigen3/Eigen,nlohmann,utf8cpp/utf8,utf8cpp/utf8.h,xbyak} \
        "$sources"/{fmtlib/include/fmt,yaml-cpp/include/yaml-cpp,cpp-httplib/httplib.h} \
        "$suite"/{AMD,BTF,COLAMD,KLU}/Include/*.h "$suite/SuiteSparse_config/SuiteSparse_config.h" \
        "$prefix/include"
    archive "$prefix" amd "$cc" "$suite"/{AMD/Source,SuiteSparse_config}/*.c
    archive "$prefix" btf "$cc" "$suite"/BTF/Source/*.c
    archive "$prefix" klu "$cc" "$suite"/{KLU,COLAMD}/Source/*.c
    archive "$prefix" fmt "$cxx" -std=c++20 "$sources/fmtlib/src/format.cc"
    printf '#include "%s"\n' "$sources"/yaml-cpp/src/*.cpp >"$prefix/yaml.cpp"
    OPTIMISE=-O0 archive "$prefix" yaml-cpp "$cxx" "$prefix/yaml.cpp"

    provide "$prefix" CLI11 CLI11::CLI11
    provide "$prefix" Eigen3 Eigen3::Eigen
    provide "$prefix" fmt fmt::fmt fmt
    provide "$prefix" nlohmann_json nlohmann_json::nlohmann_json
    provide "$prefix" xbyak xbyak::xbyak
    provide "$prefix" yaml-cpp yaml-cpp yaml-cpp
    touch "$prefix/made"
}

# cross_build FOLDER SYSTEM PROCESSOR CC CXX [-DNAME=VALUE...]: libSBML is not to be had for them.
cross_build() {
    local folder=$1
    make_prefix "$folder/prefix" "$4" "$5"
    cmake --fresh -S "$root" -B "$folder" -G Ninja --log-level=WARNING \
        -DODEWIRE_SBML=OFF -DODEWIRE_WERROR=ON -DPython_EXECUTABLE="$venv/bin/python" \
        -DCMAKE_SYSTEM_NAME="$2" -DCMAKE_SYSTEM_PROCESSOR="$3" -DCMAKE_CXX_COMPILER="$5" \
        -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" -DCMAKE_FIND_ROOT_PATH="$folder/prefix" \
        -DCMAKE_PREFIX_PATH=/ -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
        "${@:6}" >/dev/null
    ninja -C "$folder" -j "$jobs" -k 0
}
