// Package crashtest holds the tests in which the engine's process is killed or
// its disk fills up. They have a package of their own because the test binary
// doubles as that process.
package crashtest
