package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/setup/edit"
)

const recordName = "installed.json"

// record lists what is ours in one scope. In a project it is committed, so its paths are relative and none is trusted.
type record struct {
	Installations []*Installation `json:"installations"`
	Claims        []*claim        `json:"claims"`
	// Folders did not exist before.
	Folders []string `json:"folders,omitempty"`
}

// Installation is the record of odw-wasm in one host. A user may have several of one host, each with its own Dir.
type Installation struct {
	Host    string `json:"host"`
	Dir     string `json:"dir,omitempty"`
	Version string `json:"version"`
	Command string `json:"command"`
	// Gateway is the address in the host's gateway profile, if there is one.
	Gateway string `json:"gateway,omitempty"`
	// Editor is the program that installed the host's extension, if it has one.
	Editor string `json:"editor,omitempty"`
}

func (i *Installation) id() string { return strings.TrimSpace(i.Host + " " + i.Dir) }

// The kinds of claim.
const (
	wholeFile   = "file"
	markedBlock = "block"
	tableEntry  = "entry"
)

// claim records one file, block or entry that we wrote. Hosts may share it, and it stays while any of its Owners does.
type claim struct {
	Path   string   `json:"path"`
	Kind   string   `json:"kind"`
	Owners []string `json:"owners"`
	// Sum is the checksum of what we wrote: the file, the block, or the value of the entry's Field.
	Sum string `json:"sum"`
	// NewFile says that the file was made to hold the block or the entry.
	NewFile bool `json:"newFile,omitempty"`

	Syntax edit.Syntax `json:"syntax,omitempty"`
	Key    []string    `json:"key,omitempty"`
	Field  string      `json:"field,omitempty"`
	edit.Trace
	// Borrowed says that the user had written the entry. Was is how they had written Field's value, if we changed it.
	Borrowed bool   `json:"borrowed,omitempty"`
	Was      string `json:"was,omitempty"`
}

// checksum ignores the kind of line end, which git may change in a checkout.
func checksum(text string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n"))))
}

func readRecord(f *file) (*record, error) {
	r := &record{}
	if !f.before.exists {
		return r, nil
	}
	err := json.Unmarshal([]byte(f.before.text), r)
	if err == nil && (slices.Contains(r.Installations, nil) || slices.ContainsFunc(r.Claims, func(c *claim) bool {
		return c == nil || c.Kind == tableEntry && len(c.Key) == 0
	})) {
		err = errors.New("an item is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("%s, the record of what odw-wasm installed, is damaged (%w); restore it, or delete it to treat those files as yours", f.path, err)
	}
	return r, nil
}

func (r *record) String() string {
	text, _ := json.MarshalIndent(r, "", "  ") // it holds only plain values
	return string(text) + "\n"
}

func (r *record) installation(id string) *Installation {
	if i := slices.IndexFunc(r.Installations, func(known *Installation) bool { return known.id() == id }); i >= 0 {
		return r.Installations[i]
	}
	return nil
}

// recorded returns a path as the record stores it.
func (p *Plan) recorded(path string) string {
	if relative, err := filepath.Rel(p.Project, path); p.Project != "" && err == nil {
		return filepath.ToSlash(relative)
	}
	return path
}

// located is the inverse of [Plan.recorded].
func (p *Plan) located(path string) string { return filepath.Join(p.Project, path) }

func (p *Plan) findClaim(f *file, kind string, key []string) *claim {
	for _, c := range p.record.Claims {
		if c.Kind == kind && slices.Equal(c.Key, key) && realPath(p.located(c.Path)) == f.real {
			return c
		}
	}
	return nil
}

// stageRecord writes the record, or deletes it with its last installation. It returns the folders that are no longer needed.
func (p *Plan) stageRecord() (spare []string) {
	r := p.record
	if len(r.Installations) == 0 {
		p.recordFile.after = content{}
	} else {
		p.recordFile.set("")
	}
	var needed, touched []string
	for _, c := range r.Claims {
		needed = append(needed, realPath(p.located(c.Path)))
	}
	for _, f := range p.stage.files {
		if !f.after.exists {
			touched = append(touched, f.real)
			continue
		}
		needed = append(needed, f.real)
		for _, dir := range missingFolders(f.real) {
			r.Folders = append(r.Folders, p.recorded(dir))
		}
	}
	slices.Sort(r.Folders)
	r.Folders = slices.DeleteFunc(slices.Compact(r.Folders), func(recorded string) bool {
		inside := func(path string) bool { return below(p.located(recorded), path) }
		if slices.ContainsFunc(needed, inside) {
			return false
		}
		if slices.ContainsFunc(touched, inside) && p.inScope(p.located(recorded)) {
			spare = append(spare, p.located(recorded))
		}
		return true
	})
	if p.recordFile.after.exists && checksum(r.String()) == checksum(p.recordFile.before.text) {
		p.recordFile.after = p.recordFile.before
	} else if p.recordFile.after.exists {
		p.recordFile.set(r.String())
	}
	return spare
}
