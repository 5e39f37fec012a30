// Package jumps makes the jumps of a Go WebAssembly module direct.
//
// Go lays a function out as a row of parts, so that a goroutine can resume in the middle of it:
//
//	loop
//	  block … block
//	    br_table by pc
//	  end  part 0
//	  end  part 1 …
//	end
//
// Each jump sets pc and goes round that loop, which costs an indirect branch and keeps every local alive everywhere.
// Here the parts are sorted so that only real loops jump back, and each of those becomes a loop of its own.
// A table is then used only to resume, or to enter a loop in its middle.
package jumps

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"odw-wasm/wasm/format"
)

// Straighten returns the module with direct jumps. It drops the custom sections, since Go's build id
// no longer names this code, and puts first one that holds a hash of the rest.
func Straighten(module []byte) ([]byte, error) {
	var sections []byte
	for id, content := range format.Sections(module) {
		if id == format.SectionCode {
			in := bytes.NewBuffer(content)
			bodies := make([][]byte, format.Number(in))
			for i := range bodies {
				body, err := rewrite(in.Next(format.Number(in)))
				if err != nil {
					return nil, err
				}
				bodies[i] = format.Sized(body)
			}
			content = format.Vector(bodies...)
		}
		if id != format.SectionCustom {
			sections = format.AppendSection(sections, id, content)
		}
	}
	hash := sha256.Sum256(sections)
	name := append(format.Sized([]byte("sha256")), hash[:]...)
	return append(format.AppendSection([]byte(format.Header), format.SectionCustom, name), sections...), nil
}

// rewrite returns a function's body with direct jumps, or as it is if it has no table by pc.
func rewrite(body []byte) ([]byte, error) {
	locals, code, err := decode(body)
	table := slices.IndexFunc(code, func(i instruction) bool { return i.is(format.BranchTable) })
	if err != nil || table < 1 || !code[table-1].is(format.LocalGet, pc) {
		return body, err
	}
	f, err := split(code, table)
	if err != nil {
		return nil, err
	}
	f.arrange()
	w := writer{function: f, out: slices.Clone(locals)}
	w.copy(f.opening...)
	w.region(0, len(f.order)-1, false)
	w.copy(f.closing...)
	return w.out, nil
}
