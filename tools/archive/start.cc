// Stands in for each dynamically linked program of the archive: ROOT/*/NAME runs ROOT/lib/NAME with
// the archive's loader and libraries. A program can name its loader only by an absolute path, and a
// shell script would change the environment that users' commands and git inherit.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <vector>

int main(int argc, char** argv) {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) {
    std::fputs("fixrunner needs /proc to be mounted\n", stderr);
    return 3;
  }
  const std::filesystem::path root = self.parent_path().parent_path();
  // A link to the loader in bin. So the process has the program's name, and /proc/self/exe, by
  // which programs find each other, is in bin.
  std::filesystem::path loader = root / "lib/loaders" / self.filename();
  // A wheel holds no links, so it has copies in bin.
  if (!exists(loader, error)) loader = root / "bin" / (self.filename() += ".ld");
  const std::filesystem::path program = root / "lib" / self.filename();
  std::vector<const char*> words = {loader.c_str(), "--inhibit-cache", "--library-path", "$ORIGIN",
                                    "--argv0",      argv[0],           program.c_str()};
  words.insert(words.end(), argv + 1, argv + argc + 1);
  execv(loader.c_str(), const_cast<char**>(words.data()));
  std::perror(loader.c_str());
  return 3;
}
