# Sourced by ./dev: the tests against real servers and engines, which are too heavy for ./dev test.

# Installs MinIO beside the Python packages, unless the system has it, and puts it on the PATH.
need_s3_server() {
    local folder=$PWD/.venv/servers
    export PATH=$PATH:$folder/bin
    ! has minio || return 0
    has micromamba || die "the S3 tests need MinIO, which Debian lacks: please install micromamba," \
        "which fetches it from conda-forge, or put a minio of your own on the PATH"
    say "Installing with micromamba into .venv/servers: minio-server"
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
        minio-server
}

dev_ecosystem() {
    need build python namespaces openssl
    need_python_packages test ecosystem
    need_s3_server
    need_duckdb_headers
    use_compiler_cache
    configure build "${with_python[@]}" -DCMAKE_C_COMPILER_LAUNCHER=ccache
    compile build eddy_command eddy_shared eddy_python
    compile_duckdb_extension
    say "Tests against real servers and engines"
    # One at a time, since a cluster wants every core.
    PYTHONPATH=$PWD/build/python "$python" -m pytest --override-ini testpaths=tests/ecosystem "$@"
}
