//go:build unix

package tools_test

import (
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/confine"
)

func TestTheGitToolIsNotLedToAnotherRepositoryByACommand(t *testing.T) {
	t.Parallel()
	if best, _ := confine.Best(); best.Mechanism == nil {
		t.Skip("commands have no sandbox here")
	}
	const borrowing = "git init -q inner; cd inner/.git; echo $ID > HEAD; "
	for name, plant := range map[string]string{
		"pointer":    "mkdir inner; echo gitdir: $OTHER > inner/.git",
		"link":       "mkdir inner; ln -s $OTHER inner/.git",
		"commondir":  borrowing + "ln -s $OTHER/refs ../up; echo ../up/.. > commondir",
		"alternates": borrowing + "echo $OTHER/objects > objects/info/alternates",
		"objects":    borrowing + "rm -r objects; ln -s $OTHER/objects .",
		"packs":      borrowing + "rmdir objects/pack; ln -s $OTHER/objects/pack objects",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := project(t, tree{"../other/a": secret, "../lender/a": "lent"}, policy.Shell)
			f.sh("for d in other lender; do (cd ../$d; git init -q; git add .; git commit -qm one; git gc -q); done; git init -q; git clone -q --shared ../lender mine")
			f.sh(`echo "OTHER=$PWD/../other/.git ID=$(git -C ../other rev-parse HEAD)" > names`)
			f.script("run_bash", ". ./names; "+plant).says()
			f.model("git", named{"args": []string{"-C", "inner", "show", "HEAD:a"}}).fails("other/.git")
			f.model("git", named{"args": []string{"-C", "mine", "show", "HEAD:a"}}).says("lent")
		})
	}
}
