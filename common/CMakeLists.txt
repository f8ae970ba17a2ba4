fixrunner_library(common . absl::status absl::statusor absl::strings absl::str_format absl::time
                  absl::cleanup absl::flat_hash_map absl::flat_hash_set spdlog::spdlog
                  Threads::Threads OpenSSL::Crypto gRPC::grpc++ gRPC::grpc++_reflection health_grpc)
add_subdirectory(http)
