package main

import "github.com/lode-agent/lode/provider/scripted"

const task = "Add a function that gives a cart's total in cents, and publish it."

type arguments = map[string]string

func script() *scripted.Model {
	step := func(text, tool string, args arguments) scripted.Reply {
		reply := scripted.Use(tool, args)
		reply.Text = text
		return reply
	}
	return scripted.New(
		step("I will read the project first.", "read", arguments{"path": "Shop.lean"}),
		step("Now the total.", "edit", arguments{
			"path": "Shop.lean",
			"old":  "end Shop",
			"new": "def total (cart : List Item) : Nat :=\n" +
				"  cart.foldl (fun (sum : Nat) item => Nat.add sum item.name) 0\n\nend Shop",
		}),
		step("Does it build?", "check", nil),
		step("I added the name, not the price.", "edit", arguments{"path": "Shop.lean", "old": "Nat.add sum item.name", "new": "sum + item.cents"}),
		step("Once more.", "check", nil),
		step("It builds, so I publish.", "publish", arguments{"message": "Add the total of a cart"}),
		scripted.Say("Shop.total is published."),
	)
}

// outcomes has, for each step, something that its result must contain.
var outcomes = []string{"structure Item", "Replaced", "String", "Replaced", "Build succeeded", "Published"}
