# Sourced by ./dev: the DuckDB extension, which everything else can do without.

has_duckdb_headers() {
    [[ -e build/duckdb-headers/duckdb_extension_v2.h ]]
}

need_duckdb_headers() {
    has_duckdb_headers && return
    say "Taking two headers from DuckDB's source package, through pip"
    # In a subshell, since these end the script where they cannot install something.
    (need python && need_python_packages) &&
        .venv/bin/python tools/duckdb_headers.py build/duckdb-headers && return
    echo "dev: DuckDB's headers could not be had, so its extension will not be built" >&2
}

compile_duckdb_extension() {
    if has_duckdb_headers; then
        compile build eddy_duckdb
    fi
}
