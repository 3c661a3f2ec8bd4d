package compress

import "strings"

// isProgress recognises lines that say only that work is going on.
func isProgress(s string, kind Kind) bool {
	s = strings.TrimPrefix(s, "[INFO] ")
	switch {
	case hasPrefix(s, "npm http fetch GET 4", "npm http fetch GET 5"):
		return false
	case hasPrefix(s,
		// Cargo, Go, Maven, Gradle, Mix, .NET
		"Compiling ", "Checking ", "Downloading ", "Downloaded ", "Fresh ", "Adding ", "go: downloading ", "go: finding ",
		"Progress (", "Copying ", "skip non existing ", "Using 'UTF-8'", "Restored ", "Determining projects", "* Getting ",
		// npm, Yarn, pnpm
		"npm http ", "npm verb", "npm sill", "npm timing ", "npm info ", "Progress: resolved", "➤ YN0013", "info Direct dep",
		// pip, Bundler, Composer, apt, conda
		"Collecting ", "Requirement already satisfied", "Using cached ", "Obtaining dependency", "Preparing metadata",
		"Getting requirements to", "Installing build dependencies", "Building wheel for ", "Created wheel for ", "Stored in directory",
		"Attempting uninstall", "Found existing installation", "Uninstalling ", "Fetching ", "- Downloading ", "- Installing ", "- Locking ",
		"Get:", "Hit:", "Selecting previously", "Preparing to unpack", "Unpacking ", "Setting up ", "Processing triggers",
		"(Reading database", "Linking ",
		// Make, CMake, Autoconf, Docker
		"-- Detecting ", "-- Check for ", "-- Looking for ", "-- Performing Test ", "-- Installing: ", "-- Up-to-date: ", "checking ",
		"libtool: compile", "CC ", "CXX ", "---> ", "Removing intermediate container"):
		return true
	case s == "[INFO]", only(s, "-") && len(s) > 60 && kind != Test, hasPrefix(s, "--- ") && strings.Contains(s, " @ "):
		return true
	case hasPrefix(s, "?   \t"), hasPrefix(s, "Start ") && digits(strings.TrimSpace(s[6:])) > 0:
		return true
	case hasPrefix(s, "> Task :"), hasPrefix(s, "make[", "make: ") && contains(s, "Entering directory", "Leaving directory", "Nothing to be done"):
		return true
	case hasPrefix(s, "[") && contains(s, "] Building ", "] Built target ", "] Linking ", "] Compiling ", "] Generating "):
		return true
	case hasPrefix(s, "#") && digits(s[1:]) > 0: // A step of a Docker build.
		_, step, _ := strings.Cut(s, " ")
		if seconds, said, ok := strings.Cut(step, " "); ok && only(seconds, "0123456789.") {
			said = strings.TrimSpace(said)
			return !hasPrefix(said, "#") && isProgress(said, kind)
		}
		return hasPrefix(step, "sha256:", "extracting ", "transferring ", "resolve ", "DONE ", "CACHED", "exporting ", "[internal] ")
	case hasSuffix(s, ": Pulling fs layer", ": Waiting", ": Verifying Checksum", ": Download complete", ": Pull complete", ": Already exists"):
		return true
	case hasPrefix(s, "━━━"), hasSuffix(s, "%]") && isDots(s):
		return true
	}
	program, _, _ := strings.Cut(s, " ")
	return hasSuffix(program, "cc", "g++", "c++", "clang", "clang++") && strings.Contains(s, " -c ")
}

// isDots recognises pytest's row of passes: "test_a.py ....... [ 40%]".
func isDots(s string) bool {
	marks, _, _ := strings.Cut(s, " [")
	fields := strings.Fields(marks)
	return len(fields) > 0 && len(fields) <= 2 && only(fields[len(fields)-1], ".s")
}
