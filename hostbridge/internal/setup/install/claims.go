package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/setup/edit"
)

const (
	notOurs = "it is yours; move it away and run this again to get ours"
	edited  = "you have changed it"
)

// open returns a staged file. If it cannot, it reports why and returns nil.
func (j *Job) open(path string) *file {
	if !j.inScope(realPath(path)) {
		j.AddChange(Skip, path, "it "+leavesProject)
		return nil
	}
	f, err := j.stage.open(path)
	j.fail(err)
	return f
}

// malformed fails the job with a file's name and line, if there is an error.
func (j *Job) malformed(f *file, err error) bool {
	return err != nil && j.fail(fmt.Errorf("%s:%w", f.path, err))
}

var errUTF16 = errors.New("1: this file is UTF-16, which hosts do not read; save it as UTF-8")

func parseWith[T any](j *Job, f *file, parse func(string) (T, error)) (parsed T, ok bool) {
	err := errUTF16
	if text := f.after.text; !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff") {
		parsed, err = parse(text)
	}
	return parsed, !j.malformed(f, err)
}

// own makes the installation an owner of a claim, or of a new one if c is nil.
func (j *Job) own(c *claim, f *file, kind string) *claim {
	if c == nil {
		c = &claim{Path: j.recorded(f.path), Kind: kind}
		j.record.Claims = append(j.record.Claims, c)
	}
	if !slices.Contains(c.Owners, j.Current.id()) {
		c.Owners = append(c.Owners, j.Current.id())
	}
	j.wanted = append(j.wanted, c)
	return c
}

func (j *Job) write(f *file, text string) {
	if f.set(text); f.before.exists {
		j.AddChange(Update, f.path, "")
	} else {
		j.AddChange(Create, f.path, "")
	}
}

// putText changes a whole file or a block from have to want, unless it is the user's. It reports whether it is now as wanted.
func (j *Job) putText(f *file, kind string, have content, want string, rewritten func() string) bool {
	c, same := j.findClaim(f, kind, nil), have.exists && checksum(have.text) == checksum(want)
	switch {
	case c == nil && have.exists && !same:
		j.AddChange(Skip, f.path, notOurs)
		return false
	case c == nil && same:
		j.AddChange(Keep, f.path, "")
	case same:
		j.own(c, f, kind).Sum = checksum(want)
		j.AddChange(Keep, f.path, "")
	case have.exists && checksum(have.text) != c.Sum:
		j.own(c, f, kind)
		j.AddChange(Skip, f.path, edited+"; delete it and run this again to get ours")
		return false
	default:
		c = j.own(c, f, kind)
		c.Sum, c.NewFile = checksum(want), kind == markedBlock && (c.NewFile || !f.before.exists)
		j.write(f, rewritten())
	}
	return true
}

// PutFile writes a whole file, unless the user has written or changed it. It reports whether the file now has the text.
func (j *Job) PutFile(path, text string) bool {
	f := j.open(path)
	if f == nil {
		return false
	}
	f.generated = true
	return j.putText(f, wholeFile, f.after, text, func() string { return text })
}

func (j *Job) putBlock(path, body string) {
	if f := j.open(path); f != nil {
		if page, ok := parseWith(j, f, edit.ParseMarkdown); ok {
			have, exists := page.Block()
			j.putText(f, markedBlock, content{have, exists}, body, func() string { return page.WithBlock(body) })
		}
	}
}

// Entry is a table that odw-wasm adds to a host's config file.
type Entry struct {
	Path   string
	Syntax edit.Syntax
	// Keys are where it may go. The first that is not another program's is used.
	Keys   [][]string
	Fields edit.Table
	// Managed names the only field that an upgrade rewrites. Once the entry exists, all others are the user's.
	Managed string
}

// isOurs reports whether an entry with this field is for odw-wasm. It is, unless the field is another program's command.
func isOurs(field string, value any) bool {
	command, _ := value.(string)
	return field != "command" || strings.TrimSuffix(strings.ToLower(filepath.Base(command)), ".exe") == Program
}

func fieldKey(key []string, field string) []string { return append(slices.Clone(key), field) }

// literalOf returns a field's value as a literal, if it is of a kind that we write.
func literalOf(value any) string {
	switch value.(type) {
	case string, bool:
		return edit.Literal(value)
	}
	return ""
}

// PutEntry adds an entry or upgrades it. It returns the entry as it was before, or nil if it was not there.
func (j *Job) PutEntry(e Entry) (before map[string]any) {
	f := j.open(e.Path)
	if f == nil {
		j.Report.Incomplete = true
		return nil
	}
	doc, ok := parseWith(j, f, e.Syntax.Parse)
	if !ok {
		return nil
	}
	want := edit.Literal(e.Fields[slices.IndexFunc(e.Fields, func(f edit.Field) bool { return f.Name == e.Managed })].Value)
	// The key that has been ours stays so, even once a better one is free.
	at := slices.IndexFunc(e.Keys, func(key []string) bool { return j.findClaim(f, tableEntry, key) != nil })
	if at < 0 {
		at = slices.IndexFunc(e.Keys, func(key []string) bool {
			value := doc.Get(fieldKey(key, e.Managed)...)
			return doc.Get(key...) == nil || isOurs(e.Managed, value) || literalOf(value) == want
		})
	}
	if at < 0 {
		j.AddChange(Skip, f.path, fmt.Sprintf("its %s is another program's; rename that and run this again", strings.Join(e.Keys[0], ".")))
		j.Report.Incomplete = true
		return nil
	}
	key := e.Keys[at]
	before, _ = doc.Get(key...).(map[string]any)
	known := j.findClaim(f, tableEntry, key)
	c, have := j.own(known, f, tableEntry), literalOf(before[e.Managed])
	c.Syntax, c.Key, c.Field = e.Syntax, key, e.Managed
	c.Borrowed = before != nil && (c.Borrowed || known == nil)
	switch {
	case before == nil:
		text, trace, err := doc.Insert(key, e.Fields)
		if j.malformed(f, err) {
			return nil
		}
		c.Sum, c.Trace, c.Was, c.NewFile = checksum(want), trace, "", c.NewFile || !f.before.exists
		j.write(f, text)
		if at > 0 {
			j.Note(fmt.Sprintf("%s is another program's, so ours is %s.", strings.Join(e.Keys[0], "."), strings.Join(key, ".")))
		}
	case have == want:
		c.Sum = checksum(want)
		j.AddChange(Keep, f.path, "")
	case e.Managed == "enabled" && have == edit.Literal(false):
		j.AddChange(Keep, f.path, "")
	case have == "", checksum(have) != c.Sum && !isOurs(e.Managed, before[e.Managed]), c.Borrowed && j.Project != "":
		j.AddChange(Skip, f.path, fmt.Sprintf("you have set its %s yourself", strings.Join(key, ".")))
	default:
		text, was := doc.Replace(fieldKey(key, e.Managed), want)
		if c.Borrowed && (c.Was == "" || checksum(have) != c.Sum) {
			c.Was = was
		}
		c.Sum = checksum(want)
		j.write(f, text)
	}
	j.mustParse(f, e.Syntax, key)
	return before
}

// mustParse fails the job rather than hand a host a config that it cannot read.
func (j *Job) mustParse(f *file, syntax edit.Syntax, key []string) {
	if _, err := syntax.Parse(f.after.text); err != nil {
		j.fail(fmt.Errorf("changing %s would break %s as it is laid out; make that change by hand", strings.Join(key, "."), f.path))
	}
}

// releaseUnwanted gives up the claims that the installation no longer needs, and undoes those that have no other owner.
func (j *Job) releaseUnwanted() {
	for _, c := range slices.Backward(slices.Clone(j.record.Claims)) {
		if !slices.Contains(c.Owners, j.Current.id()) || slices.Contains(j.wanted, c) {
			continue
		}
		if c.Owners = slices.DeleteFunc(c.Owners, func(owner string) bool { return owner == j.Current.id() }); len(c.Owners) > 0 {
			other, _, _ := strings.Cut(c.Owners[0], " ")
			j.AddChange(Keep, j.located(c.Path), other+" uses it too")
			continue
		}
		j.record.Claims = slices.DeleteFunc(j.record.Claims, func(other *claim) bool { return other == c })
		if f := j.open(j.located(c.Path)); f != nil && f.after.exists {
			j.undo(c, f)
		}
	}
}

func (j *Job) undo(c *claim, f *file) {
	text, untouched := f.after.text, true
	switch c.Kind {
	case wholeFile:
		f.generated, text, untouched = true, "", checksum(text) == c.Sum
	case markedBlock:
		if page, ok := parseWith(j, f, edit.ParseMarkdown); ok {
			body, found := page.Block()
			text, untouched = page.WithoutBlock(), !found || checksum(body) == c.Sum
		}
	case tableEntry:
		if doc, ok := parseWith(j, f, c.Syntax.Parse); ok && doc.Get(c.Key...) != nil {
			value := doc.Get(fieldKey(c.Key, c.Field)...)
			if untouched = checksum(literalOf(value)) == c.Sum; !c.Borrowed {
				text, untouched = doc.Remove(c.Key, c.Trace), untouched || isOurs(c.Field, value)
			} else if c.Was != "" {
				text, _ = doc.Replace(fieldKey(c.Key, c.Field), c.Was)
			} else {
				j.AddChange(Keep, f.path, "you wrote its "+strings.Join(c.Key, ".")+" yourself")
				return
			}
		}
	}
	switch {
	case !untouched:
		j.AddChange(Skip, f.path, edited+", so it stays")
	case c.Kind == wholeFile || c.NewFile && strings.TrimSpace(text) == "":
		f.after = content{}
		j.AddChange(Remove, f.path, "")
	case text != f.after.text:
		if j.write(f, text); c.Kind == tableEntry {
			j.mustParse(f, c.Syntax, c.Key)
		}
	}
}
