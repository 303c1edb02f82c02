package rocq_test

import (
	"fmt"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/rocq"
)

func ExampleGoals() {
	var ws *repo.Workspace // in a toolkit, Env.Workspace
	goals := rocq.Goals(ws)
	fmt.Println(goals.Name(), goals.IsReadOnly())
	// Output: rocq_goals false
}
