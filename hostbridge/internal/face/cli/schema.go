package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/jsonc"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/text"
)

func (a *app) schemaConvertCommand() *cobra.Command {
	var request abi.ConvertRequest
	command := &cobra.Command{
		Use:   "convert [SCHEMA]",
		Short: "Print a schema as a provider would be sent it",
		Long: "Print a schema as a provider would be sent it, with notes on what was rewritten.\n" +
			"SCHEMA is JSON Schema or shorthand: a file, the JSON itself, or - for standard input (the default).\n\n" +
			"Targets: " + abi.SchemaTargets,
		Example: `  odw-wasm schema convert '{"tags": ["string"], "note?": "string"}' --target openai-strict`,
		Args:    cobra.MaximumNArgs(1),
	}
	command.Flags().StringVar(&request.Target, "target", "", "the provider's dialect (default plain JSON Schema)")
	command.Flags().BoolVar(&request.Literal, "literal", false, "read it as a tool's JSON Schema: never shorthand, and loosened where invalid")
	return printsData(command, func(ctx context.Context, args []string) (converted abi.Converted, err error) {
		if request.Schema, err = readJSONArgument(args, 0, "the schema", abi.MaxSchemaBytes); err != nil {
			return converted, err
		}
		return a.service.Module.ConvertSchema(ctx, request)
	}, func(converted abi.Converted) error {
		for _, note := range converted.Notes {
			printStderr("note: " + text.Printable(note))
		}
		return printLines(display.JSON(converted.Schema))
	})
}

func (a *app) schemaValidateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate SCHEMA [VALUE]",
		Short: "Check a JSON value against a schema",
		Long: "Check a JSON value against JSON Schema or shorthand, and exit with 1 if it does not fit.\n" +
			"Each is a file, the JSON itself, or - for standard input (the default for VALUE).",
		Example: `  odw-wasm schema validate schema.json reply.json`,
		Args:    cobra.RangeArgs(1, 2),
	}
	literal := command.Flags().Bool("literal", false, "never read the schema as shorthand")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if args[0] == "-" && (len(args) == 1 || args[1] == "-") {
			return errors.New("the schema and the value cannot both come from standard input")
		}
		schema, err := readJSONArgument(args, 0, "the schema", abi.MaxSchemaBytes)
		if err != nil {
			return err
		}
		// An empty object is shorthand for any object, but JSON Schema for any value.
		if !*literal && string(bytes.Join(bytes.Fields(schema), nil)) != "{}" {
			expanded, err := a.service.Module.ConvertSchema(command.Context(), abi.ConvertRequest{Schema: schema})
			if err != nil {
				return err
			}
			schema = expanded.Schema
		}
		value, err := readJSONArgument(args, 1, "the value", abi.MaxTextBytes)
		if err != nil {
			return err
		}
		verdict, err := a.service.Module.ValidateValue(command.Context(), abi.ValidateRequest{Schema: schema, Value: value})
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(verdict)
		} else {
			printVerdict(verdict)
		}
		if err == nil && !verdict.Valid {
			return &exitError{code: exitFailed}
		}
		return err
	}
	return command
}

func printVerdict(verdict abi.Validated) {
	if verdict.Valid {
		fmt.Println("valid")
	}
	for _, violation := range verdict.Errors {
		fmt.Println(text.Printable(cmp.Or(violation.Path, "the value") + ": " + violation.Message))
	}
}

// readJSONArgument reads the JSON that an argument is or names. A missing argument is standard input.
func readJSONArgument(args []string, index int, name string, limit int) (json.RawMessage, error) {
	var source string
	var err error
	if index >= len(args) || args[index] == "-" {
		source, err = text.Read(os.Stdin, name, limit)
	} else if _, absent := os.Stat(args[index]); absent != nil && (json.Valid([]byte(args[index])) || strings.IndexAny(args[index], "{[") == 0) {
		source = args[index]
	} else {
		name = args[index]
		source, err = text.ReadFile(name, limit)
	}
	if err != nil {
		return nil, err
	}
	plain := []byte(source)
	if index == 0 { // a schema is written by hand, while a value must be plain JSON
		plain = jsonc.ToJSON([]byte(text.WithLF(source)))
	}
	var value json.RawMessage
	err = json.Unmarshal(plain, &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s is not JSON, at line %d: %w", name, 1+bytes.Count(plain[:syntax.Offset], []byte("\n")), err)
	}
	return value, err
}
