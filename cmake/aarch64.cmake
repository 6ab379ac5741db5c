# A toolchain for testing the NEON kernels on x86-64, with Debian's cross compiler and qemu-user.
# Use it with EDDY_KERNEL_TESTS_ONLY: the whole library is compiled, but no aarch64 zstd is at hand.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include") # For zstd.h, which is the same everywhere.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
