package httpapi_test

import "testing"

func TestChangesAreShownUndoneAndApplied(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	run := c.exec("await tools.write_file('note.txt', 'hi')", `"ask": true,`)
	c.want(c.until(run, "status", "waiting"), "run.question.action", "create note.txt")
	person := c.person()
	person.call(200, run+"/approval", `{"question": 1, "answer": "once"}`)
	c.want(c.until(run, "status", "completed"), "run.changes", `[{"path":"note.txt","status":"added"}]`)
	c.want(c.call(200, run+"/diff", ""), "files.0.added", "1")
	c.call(404, run+"/diff?agent=7", "")

	c.want(c.call(403, run+"/undo", "{}"), "error.code", "needs_person")
	person.call(409, run+"/undo", `{"paths": ["other.txt"]}`)
	c.want(person.call(200, run+"/undo", `{"paths": ["note.txt"]}`), "changed", `["note.txt"]`)
	c.want(c.call(403, run+"/apply", "{}"), "error.code", "needs_person")
	person.call(404, run+"/apply", `{"agents": [7]}`)
	c.want(person.call(200, run+"/apply", "{}"), "changed", `["note.txt"]`)
}

func TestTheTokenUndoesARunThatMayWriteButNothingPresumed(t *testing.T) {
	t.Parallel()
	c := newClient(t, `"safety": {"allow": ["write"]},`)
	run := c.exec("await tools.write_file('note.txt', 'hi')", "")
	c.call(200, run+"/result?wait", "")
	c.want(c.call(403, run+"/undo", `{"presumed": true}`), "error.code", "needs_person")
	c.want(c.call(200, run+"/undo", "{}"), "changed", `["note.txt"]`)
}
