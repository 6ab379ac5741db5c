# Sourced by ./dev: runs C tests at the AVX-512 level. qemu cannot emulate it, so a machine that
# lacks it boots Linux in Bochs, with no network device.

guest=$PWD/build-avx512

need_guest_kernel() {
    [[ ! -e $guest/disc/linux ]] || return 0
    local package
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2; exit }') || true
    [[ $package ]] || die "the guest's kernel comes from Debian's linux-image-cloud-amd64"
    say "Unpacking $package into $guest"
    mkdir -p "$guest/disc"
    (cd "$guest" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$package")
    dpkg-deb --fsys-tarfile "$guest"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$guest/linux"
    rm "$guest"/*.deb
    mv "$guest/linux" "$guest/disc/linux"
}

# The arguments are those of run_in_guest.
make_guest_disc() {
    local root=$guest/root libraries
    rm -rf "$root"
    mkdir -p "$root"/{bin,dev,proc,tmp}
    # ldd fails on the files that are not programs.
    libraries=$(ldd /bin/busybox "${@:2}" 2>/dev/null | grep -o '/[^ ]* (' | cut -d ' ' -f 1) || true
    cp --recursive --dereference --parents /bin/busybox "${@:2}" $(sort -u <<<"$libraries") "$root"
    cat >"$root/init" <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
grep -q avx512vl /proc/cpuinfo && ($1)
echo "The guest's status is \$?."
stty sane # Waits until the serial port has sent everything.
poweroff -f
END
    chmod +x "$root/init"
    (cd "$root" && find . | cpio --create --format=newc --quiet) >"$guest/disc/initrd"
    cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 "$guest/disc"
    # The guest keeps to plain XSAVE, which asks the least of the emulator.
    echo "default linux initrd=initrd console=ttyS0,115200 quiet mitigations=off" \
        "cryptomgr.notests clearcpuid=xsaves,xsavec,pku" >"$guest/disc/isolinux.cfg"
    xorriso -report_about SORRY -as mkisofs -o "$guest/disc.iso" \
        -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table "$guest/disc"
}

# Runs the shell commands of the first argument in the guest, and fails if they do. The other
# arguments are the absolute paths of the programs, files and folders that it needs.
run_in_guest() {
    need bochs
    need_guest_kernel
    make_guest_disc "$@"
    cat >"$guest/bochsrc" <<END
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
megs: 1024
display_library: term
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
sound: driver=dummy
panic: action=fatal
END
    say "Booting Bochs; $guest/serial.txt has the output so far"
    : >"$guest/serial.txt"
    # Debian's Bochs starts in its debugger, and counts powering off as a failure.
    (cd "$guest" && TERM=vt100 bochs -f bochsrc <<<continue >bochs.log 2>&1) || true
    cat "$guest/serial.txt"
    grep -q "^The guest's status is 0\." "$guest/serial.txt"
}

dev_avx512() {
    [[ $(uname -m) == x86_64 ]] || die "AVX-512 is built only on x86-64"
    need build cmocka
    local tests=("$@")
    if [[ $# == 0 ]]; then
        mapfile -t tests < <(basename --suffix=.c tests/c/kernels/test_*.c)
    fi
    configure build -DEDDY_BUILD_TESTS=ON
    compile build "${tests[@]}"
    # The random tests are cut short, as they are under qemu.
    local commands="
        cd ${PWD@Q}/build || exit
        export EDDY_ISA=avx512 EDDY_TRIALS=${EDDY_TRIALS:-300} EDDY_FAULTS=${EDDY_FAULTS:-10}
        export EDDY_FIRST_SEED=${EDDY_FIRST_SEED:-0}
        failed=
        for test in ${tests[*]}; do
            tests/c/\$test || failed=\"\$failed \$test\"
        done
        [ -z \"\$failed\" ] || { echo \"These failed:\$failed\"; exit 1; }"
    if grep -q avx512vl /proc/cpuinfo; then
        sh -c "$commands"
    else
        [[ -e /usr/share/zoneinfo/UTC ]] || need tzdata
        run_in_guest "$commands" "${tests[@]/#/$PWD/build/tests/c/}" \
            "$PWD"/tests/{c,fixtures,fuzz} "$PWD/examples" /usr/share/zoneinfo
    fi
}
