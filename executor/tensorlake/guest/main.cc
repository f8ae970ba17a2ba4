#include "executor/tensorlake/guest/commands.h"

int main(int argc, char** argv) {
  return fixrunner::executor::guest::RunGuest({argv + 1, argv + argc});
}
