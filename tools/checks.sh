# Sourced by ./dev: the linters, the sanitizers, the fuzzers and the cross builds.

c_sources() {
    find bench cli duckdb examples include python src tests -name '*.[ch]' | sort
}

# The first argument is the folder, and the second the compiler's flags.
configure_with_clang() {
    CC=clang configure "$1" -DEDDY_BUILD_TESTS=ON -DCMAKE_BUILD_TYPE=Debug \
        "-DCMAKE_C_FLAGS_DEBUG=$2" "${@:3}"
}

# The first argument is the folder, and the rest are more of the compiler's flags.
configure_sanitizers() {
    sanitized=$1
    need build cmocka python sanitizers
    need_python_packages test
    # With the usual linker, linking a hundred sanitized programs takes a minute.
    need lld
    configure_with_clang "$sanitized" "-O1 ${*:2}" -DEDDY_SANITIZE=address,undefined \
        -DEDDY_FUZZ=ON -DEDDY_BUILD_CLI=OFF -DEDDY_INSTALL=OFF -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld
    export UBSAN_OPTIONS=print_stacktrace=1
}

fuzz_targets() {
    basename --suffix=.c tests/fuzz/fuzz_*.c | cut -d _ -f 2-
}

make_fuzz_seeds() {
    configure build "${with_python[@]}"
    compile build eddy_python
    PYTHONPATH=$PWD/build/python:$PWD/tests/python "$python" tests/fuzz/make_seeds.py "$1"
    compile "$sanitized" seed_encodings
    "$sanitized/tests/fuzz/seed_encodings" "$1"
}

# Arguments: the target, the folder of inputs, and libFuzzer's flags. The log is shown on a finding.
run_fuzzer() {
    local log=$sanitized/fuzz_$1.log
    "$sanitized/tests/fuzz/fuzz_$1" "$2/$1" -timeout=25 -max_len=12000 \
        "-dict=$2/words.dict" \
        "-artifact_prefix=$sanitized/$1-" "${@:3}" >"$log" 2>&1 || {
        tail -n 60 "$log"
        die "the $1 fuzzer found a fault; once it is fixed, put its input in tests/fuzz/findings/$1/"
    }
    echo "$1: $(grep DONE "$log")"
}

dev_sanitize() {
    # Tracing comparisons helps only a long run of a fuzzer, and slows every test.
    configure_sanitizers build-sanitize -fno-sanitize-coverage=trace-cmp
    if [[ ${1:-} == --build-only ]]; then
        compile build-sanitize all seed_encodings
        return
    fi
    say "C tests under AddressSanitizer and UBSan"
    # These run at full length in ./dev test.
    EDDY_TRIALS=${EDDY_TRIALS:-1000} EDDY_FAULTS=${EDDY_FAULTS:-20} run_c_tests build-sanitize
    say "Fuzzing briefly, from a fixed seed"
    rm -rf build-sanitize/seeds
    make_fuzz_seeds build-sanitize/seeds
    local fuzzers=()
    for target in $(fuzz_targets); do
        run_fuzzer "$target" build-sanitize/seeds -seed=1 -runs=3000 &
        fuzzers+=($!)
    done
    for fuzzer in "${fuzzers[@]}"; do
        wait "$fuzzer"
    done
}

configure_coverage() {
    configure_with_clang build-coverage "-O1 -fprofile-instr-generate -fcoverage-mapping" \
        "${with_python[@]}"
    compile build-coverage eddy_shared
    export LLVM_PROFILE_FILE=$PWD/build-coverage/profiles/%2m.profraw
}

# Prints the lines reached in each folder since the last report, and fails below the percentage
# given. build-coverage/files.txt has each file.
report_coverage() {
    llvm-profdata merge -sparse build-coverage/profiles/*.profraw -o build-coverage/merged.profdata
    rm -r build-coverage/profiles
    llvm-cov report build-coverage/libeddy.so -instr-profile=build-coverage/merged.profdata src \
        >build-coverage/files.txt
    awk -v least="$1" '
        { sub(/^src\//, "") }
        $1 ~ /\.[ch]$/ { split($1, path, "/"); all[path[1]] += $8; missed[path[1]] += $9 }
        $1 == "TOTAL" { all["~ all"] = $8; missed["~ all"] = $9 }
        END {
            for (name in all) {
                share[name] = 100 * (1 - missed[name] / all[name])
                printf "%-10s %5.1f%% of %6d lines\n", name, share[name], all[name] | "LC_ALL=C sort"
            }
            exit share["~ all"] < least
        }' build-coverage/files.txt
}

dev_coverage() {
    need build cmocka python sanitizers openssl
    need_python_packages test
    use_compiler_cache
    configure_coverage
    compile build-coverage
    rm -rf build-coverage/profiles
    local failed=()
    run_c_tests build-coverage || failed+=("the C tests")
    EDDY_COMMAND=$PWD/build-coverage/eddy PYTHONPATH=$PWD/build-coverage/python \
        "$python" -m pytest --quiet --numprocesses "$jobs" --dist loadfile --durations 10 \
        --ignore tests/python/test_install.py --ignore tests/python/test_linking.py \
        --ignore-glob 'tests/python/test_duckdb*' ||
        failed+=("the Python tests")
    report_coverage 90 || failed+=("reaching 90% of the library's lines")
    ((${#failed[@]} == 0)) || die "these failed: ${failed[*]}"
}

dev_fuzz() {
    local seconds=${1:-1200} targets=${*:2} corpus=build-fuzz/corpus
    configure_sanitizers build-fuzz
    make_fuzz_seeds $corpus
    configure_coverage
    for target in ${targets:-$(fuzz_targets)}; do
        compile "$sanitized" "fuzz_$target"
        say "Fuzzing $target for $seconds seconds"
        run_fuzzer "$target" $corpus "-max_total_time=$seconds"
        compile build-coverage "fuzz_$target"
        find "$corpus/$target" -type f -exec "build-coverage/tests/fuzz/fuzz_$target" {} + 2>/dev/null
        report_coverage 0
    done
}

dev_races() {
    need build cmocka sanitizers
    say "The tests of threads, under ThreadSanitizer"
    configure_with_clang build-races -O0 -DEDDY_SANITIZE=thread
    local tests
    mapfile -t tests < <(find tests/c -name 'test_*threads.c' -printf '%f\n' | cut -d . -f 1)
    compile build-races "${tests[@]}"
    # ThreadSanitizer cannot start where addresses are randomised more than it expects.
    local fixed_addresses=(setarch "$(uname -m)" --addr-no-randomize)
    "${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
    (cd build-races && "${fixed_addresses[@]}" ctest --parallel "$jobs" --tests-regex 'threads$' \
        --output-on-failure --no-tests=error --timeout 600)
}

configure_for_aarch64() {
    configure "$@" "-DCMAKE_TOOLCHAIN_FILE=$PWD/cmake/aarch64.cmake" -DEDDY_BUILD_TESTS=ON \
        --no-warn-unused-cli
}

dev_aarch64() {
    need build cmocka
    use_compiler_cache
    if [[ $(uname -m) == aarch64 ]]; then
        configure build -DEDDY_BUILD_TESTS=ON
        run_c_tests build
        return
    fi
    need cross
    local folder=build-aarch64-all
    need_arm64_libraries "$PWD/$folder/packages"
    say "C tests for aarch64, under qemu"
    configure_for_aarch64 $folder "-DCMAKE_PREFIX_PATH=$PWD/$folder/packages/usr" \
        -DEDDY_BUILD_CLI=OFF -DEDDY_INSTALL=OFF
    # Emulation is about ten times slower, so the long random tests are cut short.
    EDDY_TRIALS=${EDDY_TRIALS:-300} EDDY_FAULTS=${EDDY_FAULTS:-10} run_c_tests $folder
}

dev_instructions() {
    need build python valgrind
    need_python_packages
    configure build
    compile build bench_arrays
    say "Instruction counts"
    "$python" bench/instructions.py "$@"
}

# The arguments go to clang-tidy, and the sources come from standard input.
tidy() {
    configure_with_clang build-lint -O0 "${with_python[@]}"
    # Its count of the warnings that it hid, in system headers, says nothing.
    xargs -P "$jobs" -n 8 clang-tidy -p build-lint --quiet "$@" 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

dev_lint() {
    need build cmocka python clang clang-format clang-tidy
    need_python_packages lint
    need_duckdb_headers
    local failed=()
    say "clang-format"
    c_sources | xargs clang-format --dry-run --Werror || failed+=(clang-format)
    say "ruff"
    "$python" -m ruff format --check . || failed+=("ruff format")
    "$python" -m ruff check . || failed+=(ruff)
    say "mypy"
    "$python" -m mypy || failed+=(mypy)
    say "The order of folders"
    "$python" tools/check_folders.py || failed+=("the order of folders")
    say "clang-tidy"
    c_sources | grep '\.c$' | tidy '--checks=-clang-analyzer-*' || failed+=(clang-tidy)
    ((${#failed[@]} == 0)) || die "these checks failed: ${failed[*]}"
}

dev_analyze() {
    need build cmocka python clang clang-tidy
    need_python_packages
    need_duckdb_headers
    find cli duckdb python src -name '*.c' | sort | tidy
}

dev_format() {
    need python clang-format
    need_python_packages lint
    c_sources | xargs clang-format -i
    "$python" -m ruff check --quiet --select I --fix .
    "$python" -m ruff format .
}
