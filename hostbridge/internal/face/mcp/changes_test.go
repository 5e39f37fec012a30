package mcp_test

import (
	"strings"
	"testing"
)

func TestAModelUndoesAndAppliesOnlyWhatTheUserAllows(t *testing.T) {
	t.Parallel()
	eachRevision(t, echo, func(t *testing.T, r *rig) {
		last := object{"workflowId": "last"}
		r.userSays("once")
		r.finish(r.call("odw_run", object{"script": makeFile})).has("It changed 1 file. odw_diff")
		if form := r.shown()[0]; !strings.Contains(form, "+made") || !strings.Contains(form, "create made.txt") {
			t.Errorf("the form was %q", form)
		}
		r.call("odw_diff", last).has("added     made.txt  +1 -0", "+++ b/made.txt")

		r.userSays("no")
		r.connect()
		if r.call("odw_undo", last).refuses("declined", "odw-wasm undo "); !r.made() {
			t.Fatal("it was undone")
		}
		r.userSays("yes")
		r.connect()
		if r.call("odw_undo", object{"workflowId": "last", "paths": []string{"made.txt"}}).has("Undid the changes to 1 file"); r.made() {
			t.Fatal("it was not undone")
		}
		if r.call("odw_apply", last).has("made.txt"); !r.made() {
			t.Error("it was not redone")
		}
	})
}

func TestAPresumedChangeNeedsThePersonEvenInARunThatMayWrite(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, echo, "sh")
	r.Run("run", r.Write("flow.js", `await tools.run_bash("echo made > made.txt")`), "--allow", "write,shell")
	presumed := object{"workflowId": "last", "presumed": true}
	r.call("odw_undo", object{"workflowId": "last"}).has("Left made.txt", "presumed true")
	if r.call("odw_undo", presumed).has("cannot ask them"); !r.made() {
		t.Fatal("it was undone")
	}
	r.userSays("yes")
	r.connect()
	if r.call("odw_undo", presumed); r.made() || !strings.Contains(r.shown()[0], "made.txt") {
		t.Errorf("the forms were %q", r.shown())
	}
}

func TestChangesKeepToCodexsRules(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, echo)
	r.Run("run", r.Write("flow.js", makeFile), "--allow", "write")
	last := object{"workflowId": "last"}
	r.inCodex("read-only")
	r.call("odw_undo", last).refuses("sandbox rules out the write permission")
	r.inWorkspace(r.rule("made.txt", "deny"))
	if got := r.call("odw_diff", last).has("withheld"); strings.Contains(got.text, "+made") {
		t.Errorf("got %s", got.text)
	}
	if r.call("odw_undo", last).has("Left made.txt"); !r.made() {
		t.Error("it was undone")
	}
}

func TestAClientThatCanAskIsOfferedTheCeilingThatARunNeeds(t *testing.T) {
	t.Parallel()
	eachRevision(t, echo, func(t *testing.T, r *rig) {
		r.userSays("yes")
		r.finish(r.call("odw_run", object{"script": meta + `await agent("a"); await agent("b")`, "maxAgents": 1})).has("status: completed")
		if forms := r.shown(); len(forms) != 1 || !strings.Contains(forms[0], "passes its agent limit of 1") {
			t.Errorf("the forms were %q", forms)
		}
	})
}
