#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace fixrunner {

class Settings;

// PEM text. It applies to gRPC over TCP, never to a Unix socket. What is empty is off.
struct Tls {
  // FAILED_PRECONDITION: a file cannot be read or is no PEM, or a certificate lacks its key.
  static absl::StatusOr<Tls> ForListener(const Settings& settings);
  static absl::StatusOr<Tls> ForCaller(const Settings& settings);

  std::string certificate;
  std::string key;
  std::string trusted;
};

}  // namespace fixrunner
