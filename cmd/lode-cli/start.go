package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo"
)

// startFlags say which session run or chat works on.
type startFlags struct {
	oneTask bool // the command is run, and not chat

	attended bool      // no flag: a person stays at the terminal
	request  lode.Spec // what the config file holds, which may be a pipe and so is read once

	repo, branch, path, agent string
	config, resume            string
	latest                    bool
	model, command            string
	approve                   []string
	hosts                     egress.Hosts
	verify, unchecked         bool
	place                     placeFlags
	terms                     writer.Terms
	budget                    lode.Budget
}

func (f *startFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(once{&f.repo, "REPO"}, "repo", "start a session on a repository: a path, or an https, ssh or file URL")
	f.place.register(cmd, f.oneTask)
	flags.Var(once{&f.branch, "NAME"}, "branch", "the branch (default: a clone's current one, or the remote's default)")
	flags.Var(once{&f.path, "DIR"}, "path", "the project's directory, from the repository's root")
	flags.Var(once{&f.agent, "NAME"}, "agent", "build (default), or plan, which changes nothing")
	flags.Var(once{&f.model, "PROVIDER/NAME"}, "model", "the model, such as openai/gpt-6.1-sol; with --resume, the one to switch to")
	flags.Var(once{&f.command, "COMMAND"}, "check", "the command that checks the project, such as 'make test' (default: what its files suggest)")
	flags.BoolVar(&f.verify, "verify", false, "judge the work strictly, and finish only if it passes and, in a checkout, all is published and any lun builds it")
	flags.BoolVar(&f.unchecked, "no-verify", false, "publish even what breaks the project's check")
	flags.StringSliceVar(&f.terms.Prove, "prove", nil, "finish only once these theorems (`NAMES`) are proved; implies --verify")
	flags.StringSliceVar(&f.terms.Change, "change", nil, "theorems, definitions and dependencies (`NAMES`) that may change under --verify")
	flags.StringSliceVar(&f.terms.Assume, "assume", nil, "open theorems and axioms (`NAMES`) that may be relied on under --verify")
	flags.StringSliceVar(&f.terms.Allow, "allow", nil, "`PATHS` that may be published although they look like secrets, are huge, or are dependencies")
	flags.StringSliceVar(&f.terms.Protect, "protect", nil, "`PATHS` that may not change, as .gitignore would name them")
	flags.Var(toolList{&f.approve}, "approve", "ask before calls of these tools and of others with their effect, such as bash,publish; or of effect:code, effect:write, effect:network or effect:publish")
	flags.Var(hostList{&f.hosts}, "hosts", "keep commands to these of the allowed hosts, for good, such as github.com,*.golang.org; --hosts= leaves none")
	flags.Var(budgetFlag{&f.budget}, "budget", "what the session may spend in all, such as usd=5,tokens=500000,seconds=900")
	flags.Var(once{&f.config, "FILE"}, "config", "start a session from a JSON request")
	flags.Var(once{&f.resume, "ID"}, "resume", "go on with a session")
	flags.BoolVarP(&f.latest, "continue", "c", false, "go on with the latest session of the project here")
	completeStartFlags(cmd)
}

func (f *startFlags) check() error {
	if err := f.checkPlace(); err != nil {
		return err
	}
	f.verify = f.verify || f.terms.Prove != nil
	switch start := cmp.Or(f.repo, f.config, f.resume); {
	case start == "" || start != f.repo+f.config+f.resume:
		return usagef("give exactly one of --repo, --config and --resume")
	case f.repo == "" && f.branch+f.path+f.agent != "":
		return usagef("--branch, --path and --agent need --repo")
	case f.resume != "" && (f.command != "" || f.approve != nil):
		return usagef("--check and --approve are for a new session, which then keeps them")
	case f.verify && (f.resume != "" || f.agent == "plan"):
		return usagef("--verify is for a new session of the build agent, which then keeps it, and so is --prove")
	case f.verify && f.unchecked:
		return usagef("--no-verify contradicts --verify and --prove")
	case f.resume != "" && f.asksOfTheGate():
		return usagef("--no-verify, --change, --assume, --allow and --protect are for a new session, which then keeps them")
	case f.terms.Prove != nil && len(f.terms.Prove) == 0:
		return usagef("--prove names no theorem")
	case f.agent != "" && f.agent != "build" && f.agent != "plan":
		return usagef("--agent is %q, and must be build or plan", f.agent)
	case f.resume != "":
		return checkID(f.resume)
	}
	if _, err := (repo.Source{URL: "/", Branch: f.branch, Path: f.path}).Clean(); err != nil {
		return usageError{err}
	}
	return nil
}

// A started session is open, and has what it needs to run.
type started struct {
	session *lode.Session
	before  lode.Status
	printer *terminal.Printer
	asked   lode.Message // the images and the form that a config file has for the task
	isNew   bool         // made just now, so not worth keeping if nothing can begin
}

// start opens the session for the time of use.
func (f *startFlags) start(ctx context.Context, printer *terminal.Printer, use func(*started) error) (err error) {
	opened := false
	defer func() {
		if err != nil && !opened && (ctx.Err() != nil || errors.Is(err, terminal.ErrInterrupted)) {
			err = errors.New("interrupted before the session began, so nothing was made")
		}
	}()
	setup, err := f.setup(ctx, printer)
	if err != nil {
		return withFix(err, f.resume)
	}
	settings := setup.Settings
	var spec lode.Spec
	if f.resume == "" {
		if spec, err = f.spec(ctx, settings, printer); err != nil {
			return f.notMade(err)
		}
	}

	stop := printer.Working("opening the session")
	defer stop()
	cfg, servers, err := setup.Config(ctx)
	if err != nil {
		return err
	}
	defer servers.Close()
	for _, warning := range servers.Warnings() {
		printer.Notef("warning: %s", warning)
	}
	engine, err := openConfigured(ctx, cfg)
	if err != nil {
		return err
	}
	defer engine.Close()

	s := &started{printer: printer, isNew: f.resume == "" && spec.Key == ""} // a key may find a session from before
	s.asked.Images, s.asked.Form, spec.Images, spec.Form = spec.Images, spec.Form, nil, lode.Form{}
	if f.resume != "" {
		s.session, err = findSession(ctx, engine, f.resume)
	} else if spec, err = setup.Spec(engine, spec); err != nil {
		return err
	} else if s.session, err = f.create(ctx, engine, spec, settings, printer); err != nil {
		return f.notMade(err)
	}
	if stop(); err == nil {
		opened = true
		err = f.prepare(context.WithoutCancel(ctx), s, setup)
	}
	if err == nil {
		err = use(s)
	}
	return withFix(err, f.resume)
}

var errNoModel = errors.New("no model is set: set a provider's key, such as ANTHROPIC_API_KEY, or add --model PROVIDER/NAME, " +
	"or set LODE_MODEL_NAME and LODE_MODEL_API_KEY")

// spec adds the flags to whatever a config file asks for.
func (f *startFlags) spec(ctx context.Context, settings writer.Settings, printer *terminal.Printer) (spec lode.Spec, err error) {
	if f.config != "" {
		spec = f.request
		err = f.locateConfig(ctx, &spec)
	} else {
		spec.Agent, spec.Fields = f.agent, lode.Fields{}
		err = f.locate(ctx, &spec, printer)
	}
	if err == nil && f.asksOfTheGate() {
		err = f.addVerify(spec, settings)
	}
	var named lode.Fields
	_ = spec.Fields.Decode("model", &named) // it may also be a name, which is not empty either
	switch {
	case err != nil:
		return spec, err
	case !f.oneTask && (len(spec.Images) > 0 || spec.Form.Schema() != nil):
		return spec, errors.New(`remove "images" and "answerSchema": they go with the task of lode-cli run`)
	case settings.Endpoint.Name == "" && spec.Fields["model"] == nil && settings.ModelNote() == "":
		return spec, errNoModel
	case f.model != "" && spec.Fields["model"] != nil && (named == nil || named["name"] != nil || named["baseUrl"] != nil):
		return spec, errors.New("it names a model, which would overrule --model: leave one of them out")
	case spec.Fields["model"] == nil && settings.Endpoint.Name != "" && settings.ModelNote() != "":
		printer.Notef("%s", settings.ModelNote())
	}
	spec.Approve, spec.Budget = append(spec.Approve, f.approve...), overlay(spec.Budget, f.budget)
	spec.Hosts = spec.Hosts.Intersect(f.hosts)
	return spec, settings.CheckModel(spec.Fields)
}

func (f *startFlags) source(ctx context.Context, printer *terminal.Printer) (lode.Source, error) {
	source, warning, err := repo.Locate(ctx, f.repo)
	if detached := errors.Is(err, repo.ErrNoBranch); err != nil && (!detached || f.branch == "") {
		return source, err
	}
	if warning != "" {
		printer.Notef("warning: %s", warning)
	}
	source.Branch, source.Path = cmp.Or(f.branch, source.Branch), cmp.Or(f.path, source.Path)
	return source, nil
}

func (f *startFlags) asksOfTheGate() bool {
	t := f.terms
	return f.verify || f.unchecked || len(t.Change)+len(t.Assume)+len(t.Allow)+len(t.Protect) > 0
}

func (f *startFlags) addVerify(spec lode.Spec, settings writer.Settings) (err error) {
	var v writer.Verify
	if err := spec.Fields.Decode("verify", &v); err != nil {
		return err
	}
	switch {
	case f.verify && spec.Dir != "": // nothing is committed unless the user asks
		v.Check = true
	case f.verify:
		v.Check, v.Published, v.Lun = true, true, v.Lun || settings.LunURL != "" && settings.CheckCommand == ""
	case f.unchecked:
		v.Check, v.Unchecked = false, true
	}
	v.Prove, v.Change, v.Assume = append(v.Prove, f.terms.Prove...), append(v.Change, f.terms.Change...), append(v.Assume, f.terms.Assume...)
	v.Allow, v.Protect = append(v.Allow, f.terms.Allow...), append(v.Protect, f.terms.Protect...)
	spec.Fields["verify"], err = json.Marshal(v)
	return err
}

// overlay keeps the parts of a budget that are not given again.
func overlay(old, given lode.Budget) lode.Budget {
	return lode.Budget{
		Tokens: cmp.Or(given.Tokens, old.Tokens), Credits: cmp.Or(given.Credits, old.Credits), Seconds: cmp.Or(given.Seconds, old.Seconds),
		USD: cmp.Or(given.USD, old.USD),
	}
}

// notMade names the config file, if there is one, in the error of a new session.
func (f *startFlags) notMade(err error) error {
	if f.config != "" {
		return fmt.Errorf("%s: %w", f.config, err)
	}
	return err
}

func (f *startFlags) prepare(ctx context.Context, s *started, setup *writer.Setup) (err error) {
	settings := setup.Settings
	if s.before, err = s.session.Status(ctx); err == nil {
		err = settings.CheckLake(s.before)
	}
	change := lode.Change{Budget: overlay(s.before.Budget, f.budget), Attended: &f.attended}
	if err == nil && f.resume != "" {
		change.Hosts = f.hosts
		change.Fields, err = f.resumedModel(s, settings)
	} else if f.resume == "" || f.model == "" {
		err = cmp.Or(settings.CheckModel(s.before.Fields), err)
	}
	if err == nil && (f.resume != "" || s.before.Attended != f.attended) { // this also finds out if another process has the session
		err = s.session.Update(ctx, setup.Change(change))
	}
	if err != nil {
		return s.discard(ctx, err)
	}
	return nil
}

// resumedModel returns what --model, or else the environment, changes in a stored session's model.
func (f *startFlags) resumedModel(s *started, settings writer.Settings) (lode.Fields, error) {
	if f.model != "" {
		model, err := json.Marshal(settings.Endpoint)
		return lode.Fields{"model": model}, err
	}
	fields, note, err := settings.ResumeModel(s.before)
	if err != nil {
		return nil, err
	} else if note != "" {
		s.printer.Notef("%s", note)
	}
	return fields, settings.CheckModel(s.before.Fields)
}

func (s *started) announce() {
	if note := writer.CheckNote(s.before); note != "" && s.before.Entries == 0 {
		defer s.printer.Notef("%s", note)
	}
	s.printer.Notef("session %s", s.before.ID)
	if s.before.Source == (lode.Source{}) && s.before.Dir != "" {
		s.printer.Notef("working in place in %s", s.before.Dir)
	} else {
		s.printer.Notef("checkout %s", s.before.Dir)
	}
}

// discard removes a new session in which nothing has happened, and returns why.
func (s *started) discard(ctx context.Context, cause error) error {
	if !s.isNew {
		return cause
	}
	return errors.Join(cause, s.session.Delete(ctx))
}

func (s *started) sayHowToResume(ctx context.Context, command string, task ...string) {
	s.printer.Notef("to resume: %s", s.resumeLine(ctx, command, task...))
}

// resumeLine offers to double what is used up of a budget, without which a new run would end at once.
func (s *started) resumeLine(ctx context.Context, command string, task ...string) string {
	args := []string{command, "--resume", s.session.ID()}
	if result, _ := s.session.Wait(ctx); result.Reason == lode.EventOutOfBudget {
		status, _ := s.session.Status(ctx)
		if more := doubled(status.Budget, status.Spent); more != nil {
			args = append(args, "--budget", strings.Join(more, ","))
		}
	}
	return commandLine(append(args, task...)...)
}

func doubled(limit, spent lode.Budget) (parts []string) {
	if limit.Tokens > 0 && spent.Tokens >= limit.Tokens {
		parts = append(parts, fmt.Sprintf("tokens=%d", 2*spent.Tokens))
	}
	if limit.Seconds > 0 && spent.Seconds >= limit.Seconds {
		parts = append(parts, fmt.Sprintf("seconds=%.0f", 2*spent.Seconds+1))
	}
	if limit.USD > 0 && spent.USD >= limit.USD {
		parts = append(parts, fmt.Sprintf("usd=%.2f", 2*spent.USD+0.01))
	}
	if parts == nil && limit.Credits > 0 { // which stop short of their limit
		parts = append(parts, fmt.Sprintf("credits=%d", 2*limit.Credits))
	}
	return parts
}
