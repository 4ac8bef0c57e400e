# The CMake package of shapetrie. It builds the C library with cargo, for the core that the C
# compiler is set to, and compiles models into targets. docs/tflite.md describes it.
#
#   find_package(Shapetrie REQUIRED PATHS path/to/shapetrie/cmake)
#   shapetrie_add_model(firmware MODEL kws.tflite INPUTS input_1=1x49..100x10x1 RESIZE)

if(TARGET Shapetrie::shapetrie)
  return()
elseif(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "shapetrie needs CMake 3.20 or later")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/ShapetrieRustTarget.cmake")

set(SHAPETRIE_RUST_TARGET "" CACHE STRING "Rust's name for the core; empty to ask the C compiler")
set(SHAPETRIE_COMMAND "" CACHE FILEPATH "A shapetrie command for this host; empty to build one")
find_program(SHAPETRIE_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)
get_filename_component(_shapetrie_tools "${SHAPETRIE_CARGO}" DIRECTORY)
find_program(SHAPETRIE_RUSTC rustc HINTS "${_shapetrie_tools}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)

# Adds a target that runs cargo on every build, since only cargo knows whether there is work to do.
function(_shapetrie_cargo name product root subcommand)
  add_custom_target(${name}
    COMMAND "${SHAPETRIE_CARGO}" ${subcommand} --locked --release --package shapetrie
      --target-dir "${CMAKE_BINARY_DIR}/shapetrie" ${ARGN}
    BYPRODUCTS "${product}"
    WORKING_DIRECTORY "${root}"
    USES_TERMINAL VERBATIM)
endfunction()

# Adds the steps that copy an ELF archive to one that exports st_* alone, as examples/c/seal.sh does
# but with no shell. A program would otherwise get Rust's memcpy and sqrtf in place of its own.
function(_shapetrie_seal archive sealed root)
  execute_process(COMMAND "${SHAPETRIE_RUSTC}" --print sysroot --print target-libdir
    WORKING_DIRECTORY "${root}" OUTPUT_VARIABLE folders COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" folders "${folders}")
  list(POP_FRONT folders sysroot libraries)
  set(tools "${libraries}/../bin")
  set(run "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${sysroot}/lib")
  add_custom_command(OUTPUT "${sealed}"
    COMMAND ${run} "${tools}/rust-lld" -flavor gnu --relocatable --force-group-allocation
      --undefined-glob=st_* "${archive}" -o "${sealed}.o"
    COMMAND ${run} "${tools}/rust-objcopy" --wildcard --keep-global-symbol=st_*
      --remove-section=.llvmbc --remove-section=.llvmcmd "${sealed}.o"
    COMMAND "${CMAKE_AR}" rcs "${sealed}" "${sealed}.o"
    DEPENDS "${archive}" shapetrie_archive
    VERBATIM)
endfunction()

function(_shapetrie_define_targets root)
  _shapetrie_rust_target(triple flags)
  message(STATUS "shapetrie: building the library for ${triple}")
  set(archive "${CMAKE_BINARY_DIR}/shapetrie/${triple}/release/libshapetrie.a")
  list(TRANSFORM flags REPLACE "(.+)" "'\\1'")
  list(JOIN flags "," flags)
  _shapetrie_cargo(shapetrie_archive "${archive}" "${root}" rustc
    --lib --crate-type staticlib --no-default-features --features ffi-panic --target ${triple}
    --config "profile.release.opt-level='s'" --config profile.release.lto=true
    --config profile.release.codegen-units=1 --config "profile.release.panic='abort'"
    --config "target.'${triple}'.rustflags=[${flags}]")
  set(library "${archive}")
  if(NOT triple MATCHES "apple|windows")
    set(library "${CMAKE_BINARY_DIR}/shapetrie/libshapetrie.a")
    _shapetrie_seal("${archive}" "${library}" "${root}")
  endif()
  add_custom_target(shapetrie_library DEPENDS "${library}")
  add_dependencies(shapetrie_library shapetrie_archive)

  add_library(Shapetrie::shapetrie STATIC IMPORTED GLOBAL)
  add_dependencies(Shapetrie::shapetrie shapetrie_library)
  # Without the linker's garbage collection, a program would hold every kernel.
  set_target_properties(Shapetrie::shapetrie PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${root}/include"
    INTERFACE_COMPILE_DEFINITIONS ST_NO_HEAP
    INTERFACE_LINK_OPTIONS "LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>")

  add_executable(Shapetrie::command IMPORTED GLOBAL)
  set(command "${SHAPETRIE_COMMAND}")
  if(NOT command)
    set(command "${CMAKE_BINARY_DIR}/shapetrie/release/shapetrie")
    if(CMAKE_HOST_WIN32)
      string(APPEND command .exe)
    endif()
    _shapetrie_cargo(shapetrie_command "${command}" "${root}" build --features cli --bin shapetrie)
    add_dependencies(Shapetrie::command shapetrie_command)
  endif()
  set_target_properties(Shapetrie::command PROPERTIES IMPORTED_LOCATION "${command}")
endfunction()

# shapetrie_add_model(<target> MODEL <file> [NAME <name>] [INPUTS <name>=<dims>...]
#                     [OUTPUTS <name>...] [RESIZE])
#
# Compiles the model whenever it changes, and links it and the library into <target>, whose sources
# can include <name>.h. The name is that of the file unless one is given.
function(shapetrie_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "RESIZE" "MODEL;NAME" "INPUTS;OUTPUTS")
  if(NOT ARG_MODEL OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: shapetrie_add_model(<target> MODEL <file> [NAME <name>] "
      "[INPUTS <name>=<dims>...] [OUTPUTS <name>...] [RESIZE])")
  endif()
  get_filename_component(model "${ARG_MODEL}" ABSOLUTE)
  if(NOT ARG_NAME)
    get_filename_component(ARG_NAME "${model}" NAME_WE)
  endif()
  string(MAKE_C_IDENTIFIER "${ARG_NAME}" name)
  list(TRANSFORM ARG_INPUTS PREPEND --input=)
  list(TRANSFORM ARG_OUTPUTS PREPEND --output=)
  set(options ${ARG_INPUTS} ${ARG_OUTPUTS})
  if(ARG_RESIZE)
    list(APPEND options --resize)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_models")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/${name}.c" "${folder}/${name}.h"
    COMMAND Shapetrie::command compile "${model}" "${folder}/${name}.c" ${options}
    COMMAND Shapetrie::command compile "${model}" "${folder}/${name}.h" ${options}
    DEPENDS "${model}" Shapetrie::command
    VERBATIM)
  # A target of its own makes the rule work wherever <target> was defined.
  add_custom_target(${target}_${name}_model DEPENDS "${folder}/${name}.c" "${folder}/${name}.h")
  add_dependencies(${target} ${target}_${name}_model)
  set_source_files_properties("${folder}/${name}.c" TARGET_DIRECTORY ${target}
    PROPERTIES GENERATED TRUE)
  target_sources(${target} PRIVATE "${folder}/${name}.c")
  target_include_directories(${target} PRIVATE "${folder}")
  # Unlike target_link_libraries, this suits both styles in which the caller may link the target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Shapetrie::shapetrie)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Shapetrie::shapetrie)
endfunction()

get_filename_component(_shapetrie_root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
_shapetrie_define_targets("${_shapetrie_root}")
