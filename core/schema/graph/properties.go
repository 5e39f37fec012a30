package graph

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode"
)

// emoji has a line for each of Unicode 17's emoji properties, which Go lacks: its name, then code points and ranges.
//
//go:embed emoji.txt
var emoji string

// binaryProperty spells the members of a class for a property that Go's parser does not know, or returns "".
func binaryProperty(name string) string {
	switch name {
	case "Lowercase":
		return `\p{Ll}` + binaryProperty("Other_Lowercase")
	case "Uppercase":
		return `\p{Lu}` + binaryProperty("Other_Uppercase")
	case "Alphabetic":
		return `\p{L}\p{Nl}` + binaryProperty("Other_Alphabetic") + binaryProperty("Other_Lowercase") + binaryProperty("Other_Uppercase")
	}
	var out strings.Builder
	for line := range strings.Lines(emoji) {
		if spans, ok := strings.CutPrefix(line, name+" "); ok {
			for span := range strings.FieldsSeq(spans) {
				fmt.Fprintf(&out, `\x{%s}-\x{%s}`, span[:strings.IndexByte(span+"-", '-')], span[strings.IndexByte(span, '-')+1:])
			}
		}
	}
	add := func(low, high, stride uint32) {
		for ; stride > 1 && low < high; low += stride {
			fmt.Fprintf(&out, `\x{%x}`, low)
		}
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, low, high)
	}
	if table := unicode.Properties[name]; table != nil {
		for _, span := range table.R16 {
			add(uint32(span.Lo), uint32(span.Hi), uint32(span.Stride))
		}
		for _, span := range table.R32 {
			add(span.Lo, span.Hi, span.Stride)
		}
	}
	return out.String()
}
