// Package schema makes one schema work on every provider: it converts a schema
// to a provider's dialect, and finds, restores and validates the reply.
package schema

import (
	"slices"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/sample"
)

// Convert is schema_convert.
func Convert(in abi.ConvertRequest) (abi.Converted, error) {
	return with(in.Schema, in.Literal, func(l *loaded) (abi.Converted, error) {
		if in.Target == "" && !in.Literal {
			if err := l.usable(); err != nil {
				return abi.Converted{}, err
			}
		}
		conversion, err := l.converted(in.Target)
		if err != nil {
			return abi.Converted{}, err
		}
		notes := []string{}
		for _, fault := range l.Faults {
			notes = append(notes, fault+" (ignored)")
		}
		if conversion == nil {
			return abi.Converted{Schema: l.source.JSON(), Notes: notes}, nil
		}
		return abi.Converted{Schema: slices.Clone(conversion.JSON()), Notes: append(notes, conversion.Notes...)}, nil
	})
}

// Validate is schema_validate.
func Validate(in abi.ValidateRequest) (abi.Validated, error) {
	return with(in.Schema, true, func(l *loaded) (out abi.Validated, err error) {
		if err := l.wellFormed(); err != nil {
			return out, err
		}
		value, err := parse("the value", string(in.Value), abi.MaxTextBytes)
		if err != nil {
			return out, err
		}
		violations, err := l.validator.Check(value)
		return abi.Validated{Valid: len(violations) == 0, Errors: violations}, err
	})
}

// Sample is schema_sample.
func Sample(in abi.SampleRequest) (abi.Sample, error) {
	return with(in.Schema, false, func(l *loaded) (out abi.Sample, err error) {
		if err := l.usable(); err != nil {
			return out, err
		}
		value, err := sample.Make(l.validator, in.Seed)
		if err != nil {
			return out, err
		}
		if in.Scene != nil {
			value = sample.Steer(l.validator, value, *in.Scene)
		}
		return abi.Sample{Value: value.JSON()}, nil
	})
}
