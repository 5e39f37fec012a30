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

// open returns a staged file, or nil once it has said why not.
func (j *job) open(path string) *file {
	if !j.inScope(realPath(path)) {
		j.tell(Skip, path, "it "+leavesProject)
		return nil
	}
	f, err := j.stage.open(path)
	j.fail(err)
	return f
}

// malformed fails the job with a file's name and line, if there is an error.
func (j *job) malformed(f *file, err error) bool {
	return err != nil && j.fail(fmt.Errorf("%s:%w", f.path, err))
}

var errUTF16 = errors.New("1: this file is UTF-16, which hosts do not read; save it as UTF-8")

func parseWith[T any](j *job, f *file, parse func(string) (T, error)) (parsed T, ok bool) {
	err := errUTF16
	if text := f.after.text; !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff") {
		parsed, err = parse(text)
	}
	return parsed, !j.malformed(f, err)
}

// own notes that the installation needs a claim, which is made if there is none.
func (j *job) own(c *claim, f *file, kind string) *claim {
	if c == nil {
		c = &claim{Path: j.recorded(f.path), Kind: kind}
		j.record.Claims = append(j.record.Claims, c)
	}
	if !slices.Contains(c.Owners, j.now.id()) {
		c.Owners = append(c.Owners, j.now.id())
	}
	j.wanted = append(j.wanted, c)
	return c
}

func (j *job) write(f *file, text string) {
	if f.set(text); f.before.exists {
		j.tell(Update, f.path, "")
	} else {
		j.tell(Create, f.path, "")
	}
}

// putText decides on a whole file or a block, whose text is have if it exists. It reports whether that is now as wanted.
func (j *job) putText(f *file, kind string, have content, want string, rewritten func() string) bool {
	c, same := j.findClaim(f, kind, nil), have.exists && sum(have.text) == sum(want)
	switch {
	case c == nil && have.exists && !same:
		j.tell(Skip, f.path, notOurs)
		return false
	case c == nil && same:
		j.tell(Keep, f.path, "")
	case same:
		j.own(c, f, kind).Sum = sum(want)
		j.tell(Keep, f.path, "")
	case have.exists && sum(have.text) != c.Sum:
		j.own(c, f, kind)
		j.tell(Skip, f.path, edited+"; delete it and run this again to get ours")
		return false
	default:
		c = j.own(c, f, kind)
		c.Sum, c.NewFile = sum(want), kind == markedBlock && (c.NewFile || !f.before.exists)
		j.write(f, rewritten())
	}
	return true
}

// putFile makes a file that is all ours, and reports whether it is now as wanted.
func (j *job) putFile(path, text string) bool {
	f := j.open(path)
	if f == nil {
		return false
	}
	f.bulky = true
	return j.putText(f, wholeFile, f.after, text, func() string { return text })
}

func (j *job) putBlock(path, body string) {
	if f := j.open(path); f != nil {
		if page, ok := parseWith(j, f, edit.ParseMarkdown); ok {
			have, exists := page.Block()
			j.putText(f, markedBlock, content{have, exists}, body, func() string { return page.WithBlock(body) })
		}
	}
}

// entry is a table of ours in a host's config.
type entry struct {
	path   string
	syntax edit.Syntax
	// keys are where it may go. The first that is not someone else's is taken.
	keys   [][]string
	fields edit.Table
	// field is the only one that an upgrade rewrites. Once the entry exists, all others are the user's.
	field string
}

// startsUs reports whether a field's value shows an entry to be for odw-wasm. Only a command can show otherwise.
func startsUs(field string, value any) bool {
	command, _ := value.(string)
	return field != "command" || strings.TrimSuffix(strings.ToLower(filepath.Base(command)), ".exe") == Program
}

func fieldKey(key []string, field string) []string { return append(slices.Clone(key), field) }

// spelled returns a field's value as a literal, if it is of a kind that we write.
func spelled(value any) string {
	switch value.(type) {
	case string, bool:
		return edit.Literal(value)
	}
	return ""
}

// putEntry returns the entry as it was before, or nil if it was not there.
func (j *job) putEntry(e entry) (before map[string]any) {
	f := j.open(e.path)
	if f == nil {
		j.report.Incomplete = true
		return nil
	}
	doc, ok := parseWith(j, f, e.syntax.Parse)
	if !ok {
		return nil
	}
	want := edit.Literal(e.fields[slices.IndexFunc(e.fields, func(f edit.Field) bool { return f.Name == e.field })].Value)
	// The key that has been ours stays so, even once a better one is free.
	at := slices.IndexFunc(e.keys, func(key []string) bool { return j.findClaim(f, tableEntry, key) != nil })
	if at < 0 {
		at = slices.IndexFunc(e.keys, func(key []string) bool {
			value := doc.Get(fieldKey(key, e.field)...)
			return doc.Get(key...) == nil || startsUs(e.field, value) || spelled(value) == want
		})
	}
	if at < 0 {
		j.tell(Skip, f.path, fmt.Sprintf("its %s is another program's; rename that and run this again", strings.Join(e.keys[0], ".")))
		j.report.Incomplete = true
		return nil
	}
	key := e.keys[at]
	before, _ = doc.Get(key...).(map[string]any)
	known := j.findClaim(f, tableEntry, key)
	c, have := j.own(known, f, tableEntry), spelled(before[e.field])
	c.Syntax, c.Key, c.Field = e.syntax, key, e.field
	c.Borrowed = before != nil && (c.Borrowed || known == nil)
	switch {
	case before == nil:
		text, trace, err := doc.Insert(key, e.fields)
		if j.malformed(f, err) {
			return nil
		}
		c.Sum, c.Trace, c.Was, c.NewFile = sum(want), trace, "", c.NewFile || !f.before.exists
		j.write(f, text)
		if at > 0 {
			j.note(fmt.Sprintf("%s is another program's, so ours is %s.", strings.Join(e.keys[0], "."), strings.Join(key, ".")))
		}
	case have == want:
		c.Sum = sum(want)
		j.tell(Keep, f.path, "")
	case e.field == "enabled" && have == edit.Literal(false):
		j.tell(Keep, f.path, "")
	case have == "", sum(have) != c.Sum && !startsUs(e.field, before[e.field]), c.Borrowed && j.Project != "":
		j.tell(Skip, f.path, fmt.Sprintf("you have set its %s yourself", strings.Join(key, ".")))
	default:
		text, was := doc.Replace(fieldKey(key, e.field), want)
		if c.Borrowed && (c.Was == "" || sum(have) != c.Sum) {
			c.Was = was
		}
		c.Sum = sum(want)
		j.write(f, text)
	}
	j.mustParse(f, e.syntax, key)
	return before
}

// mustParse fails the job rather than hand a host a config that it cannot read.
func (j *job) mustParse(f *file, syntax edit.Syntax, key []string) {
	if _, err := syntax.Parse(f.after.text); err != nil {
		j.fail(fmt.Errorf("changing %s would break %s as it is laid out; make that change by hand", strings.Join(key, "."), f.path))
	}
}

// releaseUnwanted gives up the claims that the installation no longer needs, and undoes those that have no other owner.
func (j *job) releaseUnwanted() {
	for _, c := range slices.Backward(slices.Clone(j.record.Claims)) {
		if !slices.Contains(c.Owners, j.now.id()) || slices.Contains(j.wanted, c) {
			continue
		}
		if c.Owners = slices.DeleteFunc(c.Owners, func(owner string) bool { return owner == j.now.id() }); len(c.Owners) > 0 {
			other, _, _ := strings.Cut(c.Owners[0], " ")
			j.tell(Keep, j.located(c.Path), other+" uses it too")
			continue
		}
		j.record.Claims = slices.DeleteFunc(j.record.Claims, func(other *claim) bool { return other == c })
		if f := j.open(j.located(c.Path)); f != nil && f.after.exists {
			j.undo(c, f)
		}
	}
}

func (j *job) undo(c *claim, f *file) {
	text, untouched := f.after.text, true
	switch c.Kind {
	case wholeFile:
		f.bulky, text, untouched = true, "", sum(text) == c.Sum
	case markedBlock:
		if page, ok := parseWith(j, f, edit.ParseMarkdown); ok {
			body, found := page.Block()
			text, untouched = page.WithoutBlock(), !found || sum(body) == c.Sum
		}
	case tableEntry:
		if doc, ok := parseWith(j, f, c.Syntax.Parse); ok && doc.Get(c.Key...) != nil {
			value := doc.Get(fieldKey(c.Key, c.Field)...)
			if untouched = sum(spelled(value)) == c.Sum; !c.Borrowed {
				text, untouched = doc.Remove(c.Key, c.Trace), untouched || startsUs(c.Field, value)
			} else if c.Was != "" {
				text, _ = doc.Replace(fieldKey(c.Key, c.Field), c.Was)
			} else {
				j.tell(Keep, f.path, "you wrote its "+strings.Join(c.Key, ".")+" yourself")
				return
			}
		}
	}
	switch {
	case !untouched:
		j.tell(Skip, f.path, edited+", so it stays")
	case c.Kind == wholeFile || c.NewFile && strings.TrimSpace(text) == "":
		f.after = content{}
		j.tell(Remove, f.path, "")
	case text != f.after.text:
		if j.write(f, text); c.Kind == tableEntry {
			j.mustParse(f, c.Syntax, c.Key)
		}
	}
}
