# Messages and gRPC stubs are separate targets: the stubs' headers are slow to compile.
function(fixrunner_proto package name)
  set(proto ${CMAKE_CURRENT_SOURCE_DIR}/${package}/${name}.proto)
  set(out ${PROJECT_BINARY_DIR}/generated)
  set(stem ${out}/${package}/${name})
  file(MAKE_DIRECTORY ${out})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} --grpc_out=${out}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${proto}
    DEPENDS ${proto})
  add_library(${name}_proto STATIC ${stem}.pb.cc)
  target_include_directories(${name}_proto SYSTEM PUBLIC ${out})
  target_link_libraries(${name}_proto PUBLIC protobuf::libprotobuf ${ARGN})
  add_library(${name}_grpc STATIC EXCLUDE_FROM_ALL ${stem}.grpc.pb.cc)
  target_link_libraries(${name}_grpc PUBLIC ${name}_proto gRPC::grpc++)
endfunction()

fixrunner_proto(grpc/health/v1 health)
fixrunner_proto(fixrunner/v1 workspace)
fixrunner_proto(fixrunner/v1 executor workspace_proto)
fixrunner_proto(fixrunner/v1 tensorlake executor_proto)
fixrunner_proto(fixrunner/v1 interpreter)
fixrunner_proto(fixrunner/v1 chat interpreter_proto)
fixrunner_proto(fixrunner/v1 operations executor_proto)
fixrunner_proto(fixrunner/v1 run workspace_proto)
fixrunner_proto(fixrunner/v1 orchestrator run_proto)
fixrunner_proto(fixrunner/v1 evaluation run_proto)

# What clang-tidy needs before it can read the sources.
add_custom_target(generated_headers)
add_dependencies(generated_headers chat_proto evaluation_proto health_proto operations_proto
                 orchestrator_proto tensorlake_proto)

fixrunner_library(proto_rules rules evaluation_proto common)
fixrunner_library(proto_chat chat chat_proto common nlohmann_json::nlohmann_json PkgConfig::re2)
add_subdirectory(json)
