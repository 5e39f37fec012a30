// Package wasm embeds odw-core.wasm and calls it under wazero.
// [New] returns a [Client], which has a method for each function of the module.
package wasm

import (
	"embed"
	"errors"
)

//go:embed built
var built embed.FS

const moduleFile = "built/odw-core.wasm"

// ErrNotBuilt says that this program was compiled before the module was.
var ErrNotBuilt = errors.New("this binary was built without odw-core.wasm; build both with `go run ./scripts build`")

// Module returns the bytes of odw-core.wasm.
func Module() ([]byte, error) {
	module, err := built.ReadFile(moduleFile)
	if err != nil {
		return nil, ErrNotBuilt
	}
	return module, nil
}
