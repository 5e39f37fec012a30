package tools

import (
	"context"
	"errors"
	"fmt"
)

// written is what a script gets from a write or an edit.
type written struct {
	Written      string `json:"written"`
	Replacements int    `json:"replacements,omitempty"`
	DryRun       bool   `json:"dryRun,omitempty"`
}

func (c *call) writeFile(ctx context.Context) (Result, error) {
	write := c.project.Rewrite
	if c.script {
		write = c.project.Write
	}
	return c.changeFile(ctx, "write", func(name string) (Result, error) {
		err := write(ctx, c.text("path"), c.text("content"))
		return Result{Text: "Wrote " + name + ".", Value: written{Written: name}}, err
	})
}

func (c *call) editFile(ctx context.Context) (Result, error) {
	if c.text("old_string") == c.text("new_string") {
		return Result{}, errors.New("old_string and new_string are the same")
	}
	return c.changeFile(ctx, "edit", func(name string) (Result, error) {
		count, err := c.project.Edit(ctx, c.text("path"), c.text("old_string"), c.text("new_string"), c.flag("replace_all"))
		return Result{Text: fmt.Sprintf("Edited %s (%d replaced).", name, count), Value: written{Written: name, Replacements: count}}, err
	})
}

// changeFile checks the path first, so that nobody is asked about a change that cannot be made.
func (c *call) changeFile(ctx context.Context, verb string, change func(name string) (Result, error)) (Result, error) {
	name, err := c.project.Resolve(c.text("path"))
	if err != nil {
		return Result{}, err
	}
	if c.ReadOnly != nil && c.ReadOnly(name) {
		return Result{}, fmt.Errorf("%s is read-only by the rules of the program that started this run", name)
	}
	action := verb + " " + name
	if c.Rehearse {
		return Result{Text: rehearsal(action), Value: written{Written: name, DryRun: true}}, nil
	}
	if err := c.need(ctx, Write, action); err != nil {
		return Result{}, err
	}
	if c.project.GrantsCommands(c.text("path")) {
		if err := c.need(ctx, Shell, action+", from which other programs take commands"); err != nil {
			return Result{}, err
		}
	}
	result, err := change(name)
	result.Wrote = err == nil
	return result, err
}
