# Builds for Windows on Linux, with Wine to run the tests. Programs are static, as Rtools makes them.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
set(CMAKE_CXX_LINKER_LAUNCHER sh ${CMAKE_CURRENT_LIST_DIR}/link.sh)
set(CMAKE_AR llvm-ar-15 CACHE STRING "GNU's is as slow as its linker")
set(CMAKE_RANLIB llvm-ranlib-15 CACHE STRING "")
