package main_test

import (
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestAHubOnGVisorRunsLeanAndPushes(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "runsc", "lean")
	_, ada := hubWithAda(t, "LODE_SANDBOX=gvisor")
	contains(t, ada.sh(0, `echo '#eval s!"the answer is {6 * 7}"' |
			lode-cli hub exec --timeout 600000 -- 'dmesg; pwd; cat > A.lean && lean A.lean && git add -A && git commit -qm Answer && git push'
		lode-cli hub admin status`), "Starting gVisor", "/workspace\n", "the answer is 42", "landed on main", `"sandbox_runtime":"gvisor"`)
}
