#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/ecosystem.h"

// What Maven and Gradle share.

namespace fixrunner::orchestrator {

// RE2 patterns for their programs' names.
inline constexpr const char* kMavenPrograms = "^mvnw?$";
inline constexpr const char* kGradlePrograms = "^gradlew?$";

bool IsGradleBuild(const Tree& tree);
Words WordsIn(const v1::Argv& argv);
bool StartsWithProgram(const Words& command, const char* programs);

// See Ecosystem::toolchains.
std::vector<v1::ToolchainNeed> MavenToolchains(const Tree& tree, const v1::Commands& commands);
std::vector<v1::ToolchainNeed> GradleToolchains(const Tree& tree, const v1::Commands& commands);

// In HOME. Gradle runs it at the start of every build.
inline constexpr const char* kGradleHookPath = ".gradle/init.d/fixrunner.gradle";

}  // namespace fixrunner::orchestrator
