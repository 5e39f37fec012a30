package schema_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/schematest"
	"odw-wasm/hostbridge/test/hosttest"
)

type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

// remote lists the groups, outside refRemote.json and vocabulary.json, that need a document from elsewhere.
func remote(file string, group suiteGroup) bool {
	return file == "refRemote.json" || file == "vocabulary.json" || strings.Contains(group.Description, "metaschema") ||
		group.Description == "remote ref, containing refs itself" ||
		file == "dynamicRef.json" && bytes.Contains(group.Schema, []byte("http://localhost:1234"))
}

func TestOfficialSuiteThroughTheModule(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(schematest.Shared(t, "json-schema-suite"), "*", "*.json"))
	ran, skipped := 0, 0
	for _, file := range files {
		var groups []suiteGroup
		data, err := os.ReadFile(file)
		if err != nil || json.Unmarshal(data, &groups) != nil {
			t.Fatalf("read %s: %v", file, err)
		}
		for _, group := range groups {
			if remote(filepath.Base(file), group) {
				skipped += len(group.Tests)
				continue
			}
			// The draft is known only from the folder's name.
			if rest, ok := bytes.CutPrefix(group.Schema, []byte("{")); ok && strings.Contains(file, "draft7") && len(rest) > 1 {
				group.Schema = append([]byte(`{"$schema":"http://json-schema.org/draft-07/schema#",`), rest...)
			}
			for _, test := range group.Tests {
				ran++
				got, err := hosttest.Module().ValidateValue(t.Context(), abi.ValidateRequest{Schema: group.Schema, Value: test.Data})
				if err != nil || got.Valid != test.Valid || got.Valid != (len(got.Errors) == 0) {
					t.Errorf("%s: %s: %s: got %v, %v", file, group.Description, test.Description, got, err)
				} else if !got.Valid && strings.HasPrefix(got.Errors[0].Message, "does not fit") {
					t.Errorf("%s: %s: %s: the error does not say what is wrong", file, group.Description, test.Description)
				}
			}
		}
	}
	if t.Logf("ran %d, and left out %d with remote references", ran, skipped); ran < 2000 {
		t.Error("the suite is incomplete")
	}
}
