# Messages and gRPC stubs are separate targets, so that most of the code knows nothing of gRPC.
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
set(out ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${out})
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "(.*)\\.proto$" "${out}/\\1" stem ${proto})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} --grpc_out=${out}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
            ${CMAKE_CURRENT_SOURCE_DIR}/${proto}
    DEPENDS ${proto}
    COMMENT "Generating C++ from ${proto}")
  list(APPEND message_sources ${stem}.pb.cc)
  string(REPLACE .proto .grpc.pb.cc stub ${proto})
  string(APPEND all_stubs "#include \"${stub}\"\n")
endforeach()
add_custom_target(generated_headers DEPENDS ${message_sources})

# These files have static variables of the same names, so they cannot share a batch.
add_library(messages STATIC ${message_sources})
fixrunner_precompile(messages)
target_include_directories(messages SYSTEM PUBLIC ${out})
target_link_libraries(messages PUBLIC protobuf::libprotobuf)
add_dependencies(messages generated_headers)

file(CONFIGURE OUTPUT stubs.cc CONTENT "${all_stubs}")
add_library(stubs STATIC ${CMAKE_CURRENT_BINARY_DIR}/stubs.cc)
# Most of it is the callback and asynchronous interfaces, which cost much to optimise.
target_compile_options(stubs PRIVATE -O1)
target_link_libraries(stubs PUBLIC messages gRPC::grpc++)
