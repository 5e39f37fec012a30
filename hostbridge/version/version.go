// Package version names this release.
package version

// Number is the version of the binary, the module and the adapters.
const Number = "0.2.0"
