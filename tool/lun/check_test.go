package lun_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lun"
)

const shop = `import Lean.Data.Json
import Linen.Control.Monad.Effect.Error
namespace Shop
open Control.Monad.Effect
structure Item where
  cents : Nat
  deriving Lean.FromJson
def cost (i : Item) : Eff [Error.Error String] Nat := pure i.cents
def fee : Unit → Eff [] Nat := fun _ => pure 250
partial def steps (n : Nat) : Nat := if n ≤ 1 then 0 else steps (n / 2) + 1
def plus {row} (a b : Nat) : Eff row Nat := pure (a + steps b)
def tick (n now : Nat) (_ : Option Nat) : Eff [] (List Nat × Nat × Option Nat) := pure ([n], now, none)
def same (i : Item) : Eff [] Item := pure i
def later : Eff [] Nat := sorry
`

const sound = `
{"name":"cost","module":"Shop","function":"Shop.cost","signature":"Item → Eff [Error.Error String] Nat"},
{"name":"fee","module":"Shop","function":"Shop.fee","signature":"Unit → Eff [] Nat"},
{"name":"plus","module":"Shop","function":"Shop.plus","signature":"Nat → Nat → Eff [] Nat"},
{"name":"tick","module":"Shop","function":"Shop.tick","producer":true,"signature":"Nat → Nat → Option Nat → Eff [] (List Nat × Nat × Option Nat)"}`

const bill = `{"name":"bill","program":"do\n  let item ← input \"item\" Item\n  let c ← cost item\n  let f ← fee\n  let t ← tick f\n  plus c t"}`

const faulty = `{"open":["Shop"],"functions":[` + sound + `,
{"name":"row","module":"Shop","function":"Shop.cost","signature":"Item → Eff [] Nat"},
{"name":"codec","module":"Shop","function":"Shop.same","signature":"Item → Eff [] Item"},
{"name":"later","module":"Shop","function":"Shop.later","signature":"Eff [] Nat"},
{"name":"typo","module":"Shop","function":"Shop.cost","signature":"Itme → Eff [] Nat"},
{"name":"lost","module":"Nowhere","function":"f","signature":"Eff [] Nat"}],"graphs":[` + bill + `,
{"name":"literal","program":"do\n  let x ← input \"x\" Nat\n  let y ← typo x\n  plus y 1"},
{"name":"twice","program":"do\n  let x ← input \"x\" Nat\n  let y ← input \"x\" Nat\n  plus x y"},
{"name":"pinned","program":"input \"x\" Nat","inputTypes":{"x":"String"}},
{"name":"command","program":"fee\n#eval 1"}]}`

func shopFiles(linenCommit string) map[string]string {
	const url = "https://github.com/typednotes/linen"
	return map[string]string{
		"Shop.lean":      shop,
		"lean-toolchain": "leanprover/lean4:v4.33.0\n",
		"lakefile.toml":  fmt.Sprintf("name = \"shop\"\ndefaultTargets = [\"Shop\"]\n[[lean_lib]]\nname = \"Shop\"\n[[require]]\nname = \"linen\"\ngit = %q\nrev = \"v1.12.0\"\n", url),
		"lake-manifest.json": fmt.Sprintf(`{"version":"1.1.0","name":"shop","packagesDir":".lake/packages","lakeDir":".lake","packages":[{"name":"linen","type":"git",
"url":%q,"rev":%q,"inputRev":"v1.12.0","inherited":false,"configFile":"lakefile.toml"}]}`, url, linenCommit),
		"lun.json": "\ufeff" + strings.ReplaceAll(`{"open":["Shop"],"functions":[`+sound+`],"graphs":[`+bill+`]}`, "\n", "\r\n"),
	}
}

func TestCheckFindsEveryFaultAtOnce(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "git", "lake")
	linen, err := luntest.Linen(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range shopFiles(linen.Commit()) {
		write(name, text)
	}
	ws := &repo.Workspace{Root: dir, Box: sandboxtest.Box(t, dir)}
	opts := lun.CheckOptions{
		Lean: lean.Options{PackageCache: linen.PackageCache()},
		Contracts: lunclient.Contracts{
			Outputs: map[string]string{"tick": "Nat"}, Graph: "bill",
			Inputs: map[string]string{"item": "Shop.Item"}, Dependencies: map[string][]string{"plus": {"cost", "tick"}},
		},
	}
	if got := tooltest.Call(t, lun.CheckTool(ws, opts), "{}"); got.IsError || !strings.HasSuffix(got.Content, "passes the local checks.") {
		t.Fatalf("a sound project gave:\n%s", got.Content)
	}

	write("lun.json", faulty)
	opts.Contracts.Outputs = map[string]string{"fee": "String", "absent": "Nat"}
	opts.Contracts.Dependencies["plus"] = []string{"tick", "cost"}
	report, err := lun.Check(t.Context(), ws, opts)
	if err != nil {
		t.Fatal(err)
	}
	text := report.String()
	for _, want := range []string{
		"must declare absent",
		"[function fee] lun.json: error: the output is pinned",
		"[function row] lun.json: error: Shop.cost has the type",
		"[function codec] lun.json: error: Item needs an instance of Lean.ToJson",
		"[function later] lun.json: error: Shop.later uses sorry",
		"[function typo]", "[function lost]",
		"[graph bill] lun.json: error: plus is pinned",
		"[graph literal] lun.json, program line 4:",
		"the input x is declared twice", "the input x is pinned to String",
		"[graph command] lun.json, program line 2:0: error: not one Lean term",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	if t.Failed() || report.OK() || strings.Contains(text, "[function plus]") || strings.Contains(text, "[function cost]") {
		t.Error(text)
	}
}
