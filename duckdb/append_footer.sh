# Usage: sh append_footer.sh FILE VERSION DUCKDB_VERSION PLATFORM
# DuckDB loads a library only if it ends with eight fields of 32 bytes, and room for a signature.
set -eu
for field in "" "" "" C_STRUCT_UNSTABLE "$2" "$3" "$4" 4; do
    printf %s "$field"
    head -c $((32 - ${#field})) /dev/zero
done >>"$1"
head -c 256 /dev/zero >>"$1"
