package console_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

const manifest = `{"functions": [{"name": "total", "module": "Shop", "function": "Shop.total", "signature": "Nat"}],
	"graphs": [{"name": "checkout", "program": "total"}]}`

var (
	buildOnLun = scripted.Use("lun_build", nil)
	stepOnLun  = scripted.Use("lun_call", `{"kind": "graph", "name": "checkout"}`)
)

// recordedLun answers the real lun tools with one build and one step, which were
// recorded from luntest as it compiled and ran a Lean project. Each old text in
// them is replaced by the new one that follows it.
func recordedLun(t *testing.T, oldNew ...string) *luntest.Server {
	lun := luntest.New(t, luntest.Options{WithoutLean: true})
	replay(t, lun, luntest.Submit, "build.json", oldNew...)
	replay(t, lun, luntest.Graph, "step.json", oldNew...)
	return lun
}

func replay(t *testing.T, lun *luntest.Server, route luntest.Route, file string, oldNew ...string) {
	body, err := os.ReadFile("testdata/" + file)
	ok(t, err)
	lun.Inject(luntest.Fault{Route: route, Body: strings.NewReplacer(oldNew...).Replace(string(body))})
}

func TestGraphsAreDrawnFromWhatTheLunToolsReturn(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{lun: recordedLun(t).URL, model: scripted.New(buildOnLun, stepOnLun, scripted.Say("Done."))})
	origin := repotest.Bare(t, map[string]string{"lun.json": manifest})
	p := s.open(s.create(lode.Spec{Source: origin.Source(), Message: "Build"}).ID())

	p.lists("figcaption", "checkout7 nodes, as built", "checkout7 nodes, after one step")
	p.click("Graphs")
	p.lists("figcaption", "checkout7 nodes, after one step")
	p.lists(".node.input text:not(.value)", "cart", "coupon", "country")
	p.lists(".node.done:not(.input) .value", "9007199254740993", "490") // which a double would round
	p.lists(".node.error text:not(.value)", "discount")
	p.lists(".node.sink.skipped text:not(.value)", "total")

	// The nodes that each edge touches, in its order: it must cross no other.
	want(p, []string{"cart subtotal", "subtotal discount", "coupon discount", "country shipping", "discount total", "shipping total"}, `
		all(".edge").map((edge) => {
			const touched = new Set();
			for (let along = 0; along <= edge.getTotalLength(); along++) {
				const {x, y} = edge.getPointAtLength(along).matrixTransform(edge.getScreenCTM());
				for (const node of all(".node")) {
					const box = node.getBoundingClientRect();
					if (x > box.left - 8 && x < box.right + 1 && y > box.top && y < box.bottom) touched.add(node.querySelector("text").textContent);
				}
			}
			return [...touched].join(" ");
		})`)
}

func TestLongValuesCanBeReadAndACutResultIsNotPassedOver(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("France ", 10)
	lun := recordedLun(t, `"FR"`, encode(long))
	s := serve(t, setup{lun: lun.URL, model: scripted.New(buildOnLun, stepOnLun, scripted.Say("Done."), stepOnLun, scripted.Say("Again."))})
	session := s.create(lode.Spec{Source: repotest.Bare(t, map[string]string{"lun.json": manifest}).Source(), Message: "Build"})
	p := s.open(session.ID())
	p.resize(390, 720)
	p.sees(".event", "Finished")
	p.click("Graphs")
	p.click("Values in full")
	p.sees(".graph pre", long)
	p.fits()

	replay(t, lun, luntest.Graph, "step.json", `"FR"`, encode(strings.Repeat(long, 2000)))
	_, err := session.Run(t.Context(), "Again")
	ok(t, err)
	p.sees("figcaption", "The result was cut for length")
	p.lists(".node")
}
