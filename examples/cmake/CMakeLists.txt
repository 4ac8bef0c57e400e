# A C program for QEMU's Cortex-M4 board that runs an int8 model, with no heap and no C library.
cmake_minimum_required(VERSION 3.20)
project(waves C)

find_package(Shapetrie REQUIRED PATHS ../../cmake NO_CMAKE_FIND_ROOT_PATH)

set(board ${CMAKE_CURRENT_SOURCE_DIR}/../c/firmware)
add_executable(waves main.c ${board}/board.c)
target_include_directories(waves PRIVATE ${board})
target_compile_options(waves PRIVATE -Wall -Wextra -Werror)
target_link_options(waves PRIVATE -nostdlib -T${board}/link.ld LINKER:-z,noexecstack)

shapetrie_add_model(waves MODEL ../models/waves.tflite INPUTS wave=1x64..256x1x1)
