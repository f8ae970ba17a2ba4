# A file at a time, so that the static helpers take in none that needs a shared library.
set(batch_size 1)
fixrunner_library(common . absl::status absl::statusor absl::strings absl::str_format absl::time
                  absl::cleanup absl::flat_hash_map absl::flat_hash_set spdlog::spdlog
                  Threads::Threads OpenSSL::Crypto)
add_subdirectory(http)
