package graph

import (
	"slices"
	"strings"

	"odw-wasm/core/schema/tree"
)

// form is what a keyword's value must be, in the words of an error message.
type form string

const (
	formText     form = "a string"
	formFlag     form = "true or false"
	formNumber   form = "a number"
	formStep     form = "a number above 0"
	formCount    form = "a whole number, 0 or more"
	formList     form = "an array"
	formNames    form = "an array of property names"
	formTypes    form = "a type's name or an array of them"
	formSchema   form = "a schema"
	formSchemas  form = "an array of one or more schemas"
	formFields   form = "an object"
	formAnything form = "any value"
)

// formOf returns "" for a key that is no keyword.
func formOf(keyword string) form {
	switch keyword {
	case "title", "description", "format", "pattern", "contentEncoding", "contentMediaType",
		"$schema", "$id", "$ref", "$dynamicRef", "$recursiveRef", "$anchor", "$dynamicAnchor", "$comment":
		return formText
	case "uniqueItems", "nullable", "deprecated", "readOnly", "writeOnly":
		return formFlag
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return formNumber
	case "multipleOf":
		return formStep
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		return formCount
	case "enum", "examples":
		return formList
	case "required":
		return formNames
	case "type":
		return formTypes
	case "items", "additionalItems", "additionalProperties", "propertyNames", "contains", "contentSchema",
		"not", "if", "then", "else", "unevaluatedItems", "unevaluatedProperties":
		return formSchema
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return formSchemas
	case "properties", "patternProperties", "dependencies", "dependentRequired", "dependentSchemas", "$defs", "definitions":
		return formFields
	case "const", "default", "example":
		return formAnything
	}
	return ""
}

// IsKeyword reports whether JSON Schema gives the key a meaning.
func IsKeyword(key string) bool { return formOf(key) != "" }

func isRule(key string) bool { return IsKeyword(key) && !IsAnnotation(key) }

// WellFormed reports whether v is the sort of value that a keyword takes.
func WellFormed(keyword string, v *tree.Value) bool { return formOf(keyword).fits(v) }

// IsAnnotation reports whether a keyword describes values and rules out none.
func IsAnnotation(keyword string) bool {
	switch keyword {
	case "title", "description", "default", "example", "examples", "deprecated", "readOnly", "writeOnly":
		return true
	}
	return false
}

// Subject returns the kind of value that a keyword is about, or "" for all.
func Subject(keyword string) tree.Kind {
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return tree.Number
	case "minLength", "maxLength", "pattern", "contentEncoding", "contentMediaType":
		return tree.String
	case "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains", "unevaluatedItems":
		return tree.Array
	case "minProperties", "maxProperties", "propertyNames", "unevaluatedProperties",
		"dependencies", "dependentRequired", "dependentSchemas":
		return tree.Object
	}
	return ""
}

func (f form) fits(v *tree.Value) bool {
	switch f {
	case formText:
		return v.Is(tree.String)
	case formFlag:
		return v.Is(tree.Boolean)
	case formNumber:
		return v.Is(tree.Number)
	case formStep:
		return v.Is(tree.Number) && v.Float() > 0
	case formCount:
		return v.Is(tree.Integer) && v.Float() >= 0
	case formList:
		return v.Is(tree.Array)
	case formNames:
		return v.Is(tree.Array) && !slices.ContainsFunc(v.Items, func(name *tree.Value) bool { return !name.Is(tree.String) })
	case formTypes:
		return v.Is(tree.String) || formNames.fits(v) && len(v.Items) > 0
	case formSchemas:
		return v.Is(tree.Array) && len(v.Items) > 0
	case formFields:
		return v.Is(tree.Object)
	}
	return true
}

// TypeNames lists the types for an error message.
const TypeNames = "string, number, integer, boolean, array, object or null"

// Intended returns the keyword that a key is one slip away from, or "".
func Intended(key string) string {
	const candidates = "type enum items required properties additionalProperties minimum maximum " +
		"minItems maxItems minLength maxLength pattern uniqueItems anyOf oneOf allOf"
	if len(key) > 24 {
		return ""
	}
	key = strings.ToLower(key)
	for keyword := range strings.FieldsSeq(candidates) {
		if oneSlip(key, strings.ToLower(keyword)) {
			return keyword
		}
	}
	return ""
}

// oneSlip reports whether at most one letter was added, lost, changed or swapped with the next.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
