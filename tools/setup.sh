# Sourced by ./dev: finds out what a command lacks, and installs it.

PYTHON=${PYTHON:-python3}

say() {
    printf '\n== %s\n' "$*"
}

die() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

# Prints a command as it would be typed, and runs it.
show() {
    local word line='$'
    for word; do
        if [[ $word == *' '* ]]; then line+=" \"$word\""; else line+=" $word"; fi
    done
    printf '\n%s\n' "$line"
    "$@"
}

has() {
    command -v "$1" >/dev/null
}

# The second argument is the compiler, if not the usual one.
has_header() {
    echo "#include <$1>" | ${2:-${CC:-cc}} ${CPPFLAGS:-} ${CFLAGS:-} -E -x c - >/dev/null 2>&1
}

python_runs() {
    "$PYTHON" -c "$1" >/dev/null 2>&1
}

# Prints the Debian names of the packages that one kind of work lacks.
missing_packages() {
    case $1 in
    build)
        has_header stdio.h || echo gcc libc6-dev
        has cmake || echo cmake
        has ninja || has make || echo ninja-build
        has_header zstd.h || echo libzstd-dev
        has_header xxhash.h || echo libxxhash-dev
        has_header utf8proc.h || echo libutf8proc-dev
        has_header curl/curl.h || echo libcurl4-openssl-dev
        ;;
    cmocka) has_header cmocka.h || echo libcmocka-dev ;;
    python)
        python_runs 'import ensurepip, venv' || echo python3-venv
        python_runs 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")' ||
            echo python3-dev
        [[ -e /usr/share/zoneinfo/UTC ]] || echo tzdata
        ;;
    c++) has c++ || echo g++ ;;
    namespaces)
        has unshare || echo util-linux
        has ip || echo iproute2
        ;;
    sanitizers)
        # Debian keeps clang's runtimes in a package named after its version.
        has clang || echo clang
        has llvm-symbolizer || echo llvm
        compgen -G "$(clang -print-resource-dir 2>/dev/null)/lib/*/libclang_rt.fuzzer*" >/dev/null ||
            echo libclang-rt-dev
        ;;
    cross)
        has aarch64-linux-gnu-gcc || echo gcc-aarch64-linux-gnu
        [[ -e /usr/aarch64-linux-gnu/include/stdio.h ]] || echo libc6-dev-arm64-cross
        has qemu-aarch64 || echo qemu-user
        ;;
    bochs)
        has bochs || echo bochs
        compgen -G '/usr/lib/*/bochs/plugins/libbx_term_gui.so' >/dev/null || echo bochs-term
        [[ -e /usr/share/bochs/BIOS-bochs-latest ]] || echo bochsbios
        [[ -e /usr/share/vgabios/vgabios.bin ]] || echo vgabios
        [[ -e /usr/lib/ISOLINUX/isolinux.bin ]] || echo isolinux
        [[ -e /usr/lib/syslinux/modules/bios/ldlinux.c32 ]] || echo syslinux-common
        has busybox || echo busybox-static
        has cpio || echo cpio
        has xorriso || echo xorriso
        ;;
    *) has "$1" || echo "$1" ;;
    esac
}

# Each argument is a kind of work that missing_packages knows, or else a program.
need() {
    local kind packages=() as_root=()
    for kind; do
        packages+=($(missing_packages "$kind"))
    done
    ((${#packages[@]} > 0)) || return 0
    has apt-get || die "please install these, as Debian names them: ${packages[*]}"
    if ((EUID != 0)); then
        has sudo || die "please run this as root: apt-get install ${packages[*]}"
        as_root=(sudo)
    fi
    say "Installing with ${as_root:+sudo }apt-get: ${packages[*]}"
    # One broken source among several fails the update, but need not fail the install.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# Unpacks Debian's arm64 builds of the libraries that the tests link into the folder given. apt
# keeps its lists there too, so the system is not changed and no root is needed.
need_arm64_libraries() {
    [[ ! -e $1/unpacked ]] || return 0
    has apt-get || die "the arm64 libraries come from Debian's packages, which needs apt-get"
    say "Unpacking arm64 builds of zstd, utf8proc and cmocka into $1"
    mkdir -p "$1/lists/partial" "$1/cache"
    local package apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o Dir::State::status=/dev/null
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update || true
    (cd "$1" && "${apt[@]}" download '?name("^lib(zstd|utf8proc|cmocka)(-dev|[0-9]+)$")') ||
        die "apt's sources offer no arm64 packages; on Ubuntu, add its ports archive"
    for package in "$1"/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -r "$1/lists" "$1/cache" "$1"/*.deb
    touch "$1/unpacked"
}

# Makes .venv, and installs tools/requirements/NAME.txt into it for each argument.
need_python_packages() {
    if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
        python_runs 'import sys; assert sys.version_info >= (3, 11)' ||
            die "this needs Python 3.11 or later; set PYTHON to one, as $PYTHON is older"
        say "Making a Python environment in .venv"
        "$PYTHON" -m venv --clear .venv
    fi
    local name list
    for name; do
        list=tools/requirements/$name.txt
        cmp -s "$list" ".venv/$name.txt" && continue
        say "Installing into .venv: $(grep -v '^#' "$list" | paste -sd ' ')"
        .venv/bin/python -m pip install --quiet --disable-pip-version-check -r "$list"
        cp "$list" ".venv/$name.txt"
    done
}
