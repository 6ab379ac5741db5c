# A toolchain for testing aarch64 code on x86-64, with Debian's cross compiler and qemu-user. Give
# CMAKE_PREFIX_PATH an aarch64 zstd, utf8proc and cmocka, or else set EDDY_KERNEL_TESTS_ONLY.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include") # For headers that are the same everywhere.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
