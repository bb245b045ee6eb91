# Just enough of CANN's package for CMake to run a generated project's build files.
foreach(command package code_gen library kernel_sources kernel_library package_add)
    function(npu_op_${command})
        message(STATUS "${CMAKE_CURRENT_FUNCTION} ${ARGV}")
    endfunction()
endforeach()
add_custom_target(binary)
add_custom_target(installer COMMAND ${CMAKE_COMMAND} -E echo "built ${vendor_name} for ${ASCEND_COMPUTE_UNIT}")
set(ASCEND_AUTOGEN_PATH ${CMAKE_BINARY_DIR}/autogen)
