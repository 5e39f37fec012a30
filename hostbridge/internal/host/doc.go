// Package host lists the programs that odw-wasm works in. All that is particular to one of them is in its own
// folder here: how to install into it, how to run agents on it, and what limits it puts on a run.
// The service reaches a host only through these lists. A face may also use a host's folder for its own protocol.
package host
