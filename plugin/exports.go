//go:build wasip1

// Command plugin is odw-core.wasm: the functions of core, exported on the Extism ABI.
// exports.go lists them. `go run ./scripts build` compiles it for WASI.
package main

import (
	"odw-wasm/core/catalog"
	"odw-wasm/core/config"
	"odw-wasm/core/schema"
	"odw-wasm/core/trigger"
)

func main() {}

//go:wasmexport trigger_detect
func triggerDetect() int32 { return serve(trigger.Detect) }

//go:wasmexport schema_convert
func schemaConvert() int32 { return serve(schema.Convert) }

//go:wasmexport schema_decode
func schemaDecode() int32 { return serve(schema.Decode) }

//go:wasmexport schema_validate
func schemaValidate() int32 { return serve(schema.Validate) }

//go:wasmexport schema_sample
func schemaSample() int32 { return serve(schema.Sample) }

//go:wasmexport config_admit
func configAdmit() int32 { return serve(config.Admit) }

//go:wasmexport catalog_route
func catalogRoute() int32 { return serve(catalog.Route) }

//go:wasmexport catalog_sources
func catalogSources() int32 { return serve(catalog.Sources) }

//go:wasmexport catalog_build
func catalogBuild() int32 { return serve(catalog.Build) }

//go:wasmexport catalog_discover
func catalogDiscover() int32 { return serve(catalog.Discover) }
