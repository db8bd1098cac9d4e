# The commands that report on the machine. This is a CMake script for the sake of its JSON parser.
#
#   cmake -DCOMMAND=CLSTATS -P report_commands.cmake
function(expect pattern)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "FROM;AT")
  execute_process(COMMAND ${COMMAND} ${_FROM} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  if(DEFINED _AT)
    string(JSON text GET "${text}" ${_AT})
  endif()
  if(NOT text MATCHES "${pattern}")
    message(SEND_ERROR "clstats ${_FROM} gave no match for ${pattern} in:\n${text}")
  endif()
endfunction()

expect("^clstats [0-9]+\\.[0-9]+" FROM --version)

set(ENV{CLSTATS_DEVICE} "")
expect("\n\\*  .* usable" FROM devices)
expect("^OpenCL [1-9]" FROM devices --json AT 0 version)

set(ENV{OCL_ICD_VENDORS} "no \"such\" library")
set(ENV{OCL_ICD_FILENAMES} "")
expect("^No OpenCL driver.*pocl-opencl-icd" FROM devices)
expect("Chosen +host" FROM doctor)
expect("no \"such\" library was not found" FROM doctor --json AT drivers 0 fault)
