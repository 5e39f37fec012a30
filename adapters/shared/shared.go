// Package shared gives Go the part of the adapters' shared code that a host's manifest repeats.
// That is [Tools].
package shared

import _ "embed"

// Tools is a JSON object of the tools that an adapter offers to its host's model: by name, a title, description and schema.
//
//go:embed src/tools.json
var Tools string
