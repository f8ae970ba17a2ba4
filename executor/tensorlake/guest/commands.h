#pragma once

#include <string>
#include <vector>

namespace fixrunner::executor::guest {

// Carries out `serve` or `wait`, as protocol.h has them, and gives the exit code.
int RunGuest(const std::vector<std::string>& arguments);

}  // namespace fixrunner::executor::guest
