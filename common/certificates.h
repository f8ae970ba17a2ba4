#pragma once

#include <unistd.h>

namespace fixrunner {

// The machine's file of certificate authorities, or null. The libraries know only Debian's place
// for it, and the archive takes them to Fedora and SUSE too.
inline const char* MachineAuthorities() {
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem"}) {
    if (access(file, R_OK) == 0) return file;
  }
  return nullptr;
}

}  // namespace fixrunner
