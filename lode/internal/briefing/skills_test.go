package briefing

import "testing"

func TestFrontMatterIsReadAsPeopleWriteIt(t *testing.T) {
	for front, want := range map[string]skill{
		"name: a\ndescription: 'It''s b.' # c":                  {Name: "a", Description: "It's b."},
		"description: Use when: a,\n  or b.\nname: 'c'":         {Name: "c", Description: "Use when: a, or b."},
		"description: >\n  A\n\n  b.\nargument-hint: [x] [y]":   {Description: "A b."},
		"description: `a` does b":                               {Description: "`a` does b"},
		"description: [WIP] a":                                  {Description: "[WIP] a"},
		"name:\u00a0a\ndescription:\u00a0b":                     {Name: "a", Description: "b"},
		"description: a: b\ndisable-model-invocation: True # c": {Description: "a: b", ForUser: true},
		"description: a\ndisable-model-invocation: \"true\"":    {Description: "a", ForUser: true},
	} {
		got := frontMatter("---\n" + front + "\n---\nSteps.")
		if got.Description = oneLine(got.Description); got != want {
			t.Errorf("%q is read as %+v", front, got)
		}
	}
}
