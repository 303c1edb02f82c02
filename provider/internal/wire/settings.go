package wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
	"github.com/lode-agent/lode/provider/internal/routing"
)

const (
	// usualTokens bounds a reply at first. Providers count the bound against
	// rate limits and credit, so a model's whole limit is asked for only at need.
	usualTokens = 32_000
	// deepTokens is usualTokens at the two highest levels of reasoning.
	deepTokens = 64_000
	// safeTokens is a bound that any model takes.
	safeTokens = 8192
)

func checkOptions(name string, opts provider.Options) error {
	levels := provider.ReasoningLevels()
	switch t := opts.Temperature; {
	case blank(name):
		return errors.New("the model has no name: give the one that its provider lists")
	case opts.MaxTokens < 0 || opts.ContextWindow < 0 || opts.Timeout < 0 || opts.CallTimeout < 0 ||
		opts.Retry.Attempts < 0 || opts.Retry.Wait < 0 || opts.Retry.MaxWait < 0:
		return errors.New("a limit in the options is negative: leave it zero for the default")
	case opts.Reasoning != "" && !slices.Contains(levels, opts.Reasoning):
		return fmt.Errorf("%.32q is not a level of reasoning: use one of %s", opts.Reasoning, strings.Join(levels, ", "))
	case t != nil && !(*t >= 0 && *t <= 2):
		return fmt.Errorf("the temperature is %v, and must be from 0 to 2", *t)
	case opts.Profile != nil:
		return models.CheckProfile(*opts.Profile)
	default:
		return nil
	}
}

// checkSettings refuses now what the model or its route would refuse or pass over.
func (m *Model) checkSettings(target Target) error {
	switch level, levels := m.opts.Reasoning, m.profile.Reasoning; {
	case level == "" || levels == nil:
	case len(levels) == 0:
		return fmt.Errorf("%s has no levels of reasoning: leave that setting out", m.name)
	case !slices.Contains(levels, level):
		return fmt.Errorf("%s has no level of reasoning %q: use one of %s", m.name, level, strings.Join(levels, ", "))
	}
	tools := []provider.Tool{{Name: cmp.Or(m.opts.ToolChoice.Tool(), "tool")}}
	_, _, err := m.encoderFor(target).encodeHead(m.prompt(&provider.Request{Tools: tools}))
	return err
}

// describe returns the limits that follow from the options and a profile.
func (m *Model) describe(p provider.Profile) *provider.Info {
	info := &provider.Info{
		API: m.format.API, Name: m.name, Price: p.Price,
		ContextWindow: cmp.Or(m.opts.ContextWindow, p.ContextWindow, routing.VendorOf(m.format.API).ContextWindow),
		OutputLimit:   cmp.Or(p.OutputLimit, usualTokens),
		Images:        p.Images == nil || *p.Images, // a server that takes none will say so
	}
	if m.opts.Broker != nil {
		info.OutputLimit, info.Images = min(info.OutputLimit, maxBrokerTokens), false
	}
	switch {
	case m.opts.MaxTokens > 0:
		// What gateways list is often less than they allow, so only the maker's word lowers the user's.
		original, _ := models.Find("", m.name)
		limit := cmp.Or(m.opts.Profile, &original.Profile).OutputLimit
		info.OutputLimit = min(m.opts.MaxTokens, cmp.Or(limit, m.opts.MaxTokens))
		info.MaxTokens = info.OutputLimit
	case p.OutputLimit == 0 && !m.family.ReasonsUnasked():
		info.MaxTokens = safeTokens
	case m.opts.Reasoning == "xhigh" || m.opts.Reasoning == "max":
		info.MaxTokens = min(info.OutputLimit, deepTokens)
	default:
		info.MaxTokens = min(info.OutputLimit, usualTokens)
	}
	return info
}

// prompt combines a request with the model's settings.
func (m *Model) prompt(req *provider.Request) Prompt {
	info := m.info.Load()
	p := Prompt{
		Session: req.Session, System: unlessBlank(req.System), Tools: req.Tools,
		MaxTokens: min(cmp.Or(req.MaxTokens, info.MaxTokens), info.OutputLimit),
		Reasoning: m.opts.Reasoning, Temperature: m.opts.Temperature,
	}
	p.Shortened = p.MaxTokens < info.MaxTokens
	if choice := cmp.Or(req.ToolChoice, m.opts.ToolChoice); len(req.Tools) > 0 && choice != provider.ToolsAuto {
		p.ToolChoice = choice
	}
	switch {
	case req.LeastReasoning, req.Summary && m.family.ReasonsUnasked():
		p.Reasoning, p.Lowered = m.leastReasoning(), true
	case req.Summary && p.Reasoning != "none":
		p.Reasoning = ""
	}
	return p
}

// leastReasoning is "low" where it can be, since few servers take a lower level.
func (m *Model) leastReasoning() string {
	switch levels := m.profile.Reasoning; {
	case m.opts.Reasoning == "none" || m.opts.Reasoning == "minimal":
		return m.opts.Reasoning
	case m.discovery.server().noReasoning:
		return ""
	case levels == nil || slices.Contains(levels, "low"):
		return "low"
	case len(levels) == 0:
		return ""
	default:
		return levels[0]
	}
}
