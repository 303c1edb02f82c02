package terminal

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/lode-agent/lode/lode"
)

// WriteList writes a table of sessions, with as much of each id as is likely to be unique.
func WriteList(w io.Writer, sessions []lode.Status) error {
	rows := [][]string{{"ID", "STATE", "CREATED", "SIZE", "BRANCH", "PROJECT", "TITLE"}}
	for _, s := range sessions {
		rows = append(rows, []string{fmt.Sprintf("%.12s", s.ID), state(s), s.Created.Format(time.DateTime), byteSize(s.Size), s.Source.Branch, project(s), clip(s.Title, 60)})
	}
	return writeTable(w, rows)
}

// WriteStatus writes a session's status, one fact a line.
func WriteStatus(w io.Writer, s lode.Status) error {
	var rows [][]string
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	var check string
	_ = s.Fields.Decode("checkCommand", &check) // if it is no string, it is some other toolkit's
	add("session", s.ID)
	add("title", s.Title)
	add("state", state(s))
	add("error", s.Error)
	add("created", s.Created.Format(time.DateTime))
	add("project", project(s))
	add("branch", s.Source.Branch)
	add("commit", s.RemoteHead)
	add("ledger", gateOf(s).ledger.Summary)
	add("unpublished", someFiles(s.Unpublished))
	switch {
	case s.Source == lode.Source{}:
		add("directory", s.Dir)
	case s.Pruned:
		add("checkout", "(pruned: the next message makes another)")
	default:
		add("checkout", s.Dir)
	}
	add("size", byteSize(s.Size))
	add("model", modelOf(s))
	add("agent", s.Agent)
	add("check", check)
	add("tools", strings.Join(s.Tools, ", "))
	add("approve", strings.Join(s.Approve, ", "))
	if s.Hosts != nil {
		add("hosts", cmp.Or(strings.Join(s.Hosts, ", "), "(none)"))
	}
	add("entries", strconv.Itoa(s.Entries))
	rows = append(rows, usageRows(s)...)
	for _, todo := range s.Todos {
		add("todo", todo.String())
	}
	for _, job := range jobsOf(s) {
		add("job", job.String())
	}
	add("answer", string(s.Answer))
	if q := s.Question; q != nil {
		add("question", q.Text)
		for _, option := range q.Options {
			add("option", option)
		}
		for _, prefix := range q.Always {
			add("always", prefix)
		}
		if q.AlwaysEdits {
			add("always", "all edits of files in this session")
		}
	}
	return writeTable(w, rows)
}

func modelOf(s lode.Status) string {
	var model struct{ Name string }
	if err := s.Fields.Decode("model", &model); err != nil {
		return string(s.Fields["model"]) // some other toolkit's
	}
	return model.Name
}

func usageRows(s lode.Status) [][]string {
	u := s.Usage
	rows := [][]string{
		{"tokens", fmt.Sprintf("%d in, %d out, %d read from cache, %d written to it", u.Input, u.Output, u.CacheRead, u.CacheWrite)},
		{"context", fullness(s.Context)},
	}
	if s.Spent.USD > 0 {
		rows = append(rows, []string{"cost", Dollars(s.Spent.USD)})
	}
	if limits := budget(s); limits != "" {
		rows = append(rows, []string{"budget", limits})
	}
	return rows
}

func fullness(c lode.Context) string {
	if c.Window == 0 {
		return tokens(c.Tokens) + " tokens"
	}
	return fmt.Sprintf("%.0f%% of %s", 100*float64(c.Tokens)/float64(c.Window), tokens(c.Window))
}

// tokens spells a count in a few characters, as in 950, 1.5k, 200k and 1M.
func tokens(n int) string {
	short := func(x float64, unit string) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0") + unit }
	switch {
	case n >= 999_500:
		return short(float64(n)/1e6, "M")
	case n >= 10_000:
		return short(math.Round(float64(n)/1e3), "k")
	case n >= 1000:
		return short(float64(n)/1e3, "k")
	}
	return strconv.Itoa(n)
}

func budget(s lode.Status) string {
	var parts []string
	add := func(spent, limit float64, unit string) {
		if limit > 0 {
			parts = append(parts, fmt.Sprintf("%.0f of %s %s spent", spent, strconv.FormatFloat(limit, 'f', -1, 64), unit))
		}
	}
	add(float64(s.Spent.Tokens), float64(s.Budget.Tokens), "tokens")
	add(float64(s.Spent.Credits), float64(s.Budget.Credits), "credits")
	add(s.Spent.Seconds, s.Budget.Seconds, "seconds")
	if s.Budget.USD > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s spent", Dollars(s.Spent.USD), Dollars(s.Budget.USD)))
	}
	return strings.Join(parts, ", ")
}

// Dollars spells an amount, with more places for the small sums that single runs cost.
func Dollars(usd float64) string {
	switch {
	case usd >= 1 || usd == math.Round(usd*100)/100:
		return fmt.Sprintf("$%.2f", usd)
	case usd >= 0.0001:
		return fmt.Sprintf("$%.4f", usd)
	default:
		return "$" + strconv.FormatFloat(usd, 'f', -1, 64)
	}
}

// Cost prints what a session has cost between two of its statuses, and in all.
// It prints nothing if no price was known.
func (p *Printer) Cost(before, after lode.Status) {
	switch spent := math.Round((after.Spent.USD-before.Spent.USD)*1e9) / 1e9; {
	case spent <= 0:
	case before.Spent.USD == 0:
		p.Notef("spent %s", Dollars(spent))
	default:
		p.Notef("spent %s, and %s in the whole session", Dollars(spent), Dollars(after.Spent.USD))
	}
}

func state(s lode.Status) string {
	if s.State == lode.StateIdle && s.Error != "" {
		return "idle (error)"
	}
	return string(s.State)
}

func project(s lode.Status) string {
	place := s.Source.URL
	if dir, ok := s.Source.LocalDir(); ok {
		place = dir
	} else if place == "" {
		place = s.Dir
	}
	if path := cmp.Or(s.Path, s.Source.Path); path != "" {
		place += " (" + path + ")"
	}
	return place
}

func writeTable(w io.Writer, rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneCell := strings.NewReplacer("\t", " ", "\n", " ", "\v", " ", "\f", " ")
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneCell.Replace(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(Guard(w), text.String())
	return err
}
