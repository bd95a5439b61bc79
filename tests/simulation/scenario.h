#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace simulation {

// How often each thing has happened.
using Tally = std::map<std::string, uint64_t>;

// Plays the story that the seed picks, logging it, and checks the result. Throws Violation, or what the connector must
// not throw.
void play(uint64_t seed, const std::filesystem::path& directory, Tally& tally);

}  // namespace simulation
