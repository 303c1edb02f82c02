package hubcmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/terminal"
)

// output is for a person on a terminal, and otherwise JSON.
type output struct {
	stdout           io.Writer
	askedJSON, piped bool
}

func outputOf(cmd *cobra.Command) output {
	asked, _ := cmd.Flags().GetBool("json")
	return output{terminal.Guard(os.Stdout), asked, !term.IsTerminal(int(os.Stdout.Fd()))}
}

func (o output) json(value any) error {
	encoder := json.NewEncoder(o.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// A row is a line of a table.
type row []any

// show prints value or its rows, unless there is an error in its place.
func (o output) show(err error, value any, rows ...row) error {
	if err != nil {
		return err
	} else if o.askedJSON || o.piped {
		return o.json(value)
	}
	table := tabwriter.NewWriter(o.stdout, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		cells := make([]string, len(r))
		for i, value := range r {
			cells[i] = cmp.Or(strings.Join(strings.Fields(cell(value)), " "), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// bare prints just text, for a shell to capture, unless JSON was asked for.
func (o output) bare(err error, value any, text string) error {
	if err != nil || o.askedJSON {
		return o.show(err, value)
	}
	_, err = fmt.Fprintln(o.stdout, text)
	return err
}

func table[T any](items []T, header row, each func(T) row) []row {
	rows := []row{header}
	for _, item := range items {
		rows = append(rows, each(item))
	}
	return rows
}

func cell(value any) string {
	switch v := value.(type) {
	case bool:
		return map[bool]string{true: "yes", false: "no"}[v]
	case time.Time:
		return v.Local().Format(time.DateTime)
	case *time.Time:
		return optional(v)
	case *string:
		return optional(v)
	case []string:
		return strings.Join(v, ",")
	}
	return fmt.Sprint(value)
}

func optional[T any](value *T) string {
	if value == nil {
		return ""
	}
	return cell(*value)
}

func (o output) events(events iter.Seq2[api.Event, error]) error {
	for e, err := range events {
		if err == nil && (o.askedJSON || o.piped) {
			err = o.json(e)
		} else if err == nil {
			_, err = io.WriteString(o.stdout, transcribe(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// transcribe indents what a user wrote, so that it cannot pass for an event.
func transcribe(e api.Event) string {
	heading := []string{cell(e.Time), string(e.Op), e.Session, e.UserID, e.IP, e.Branch, e.Result}
	if e.Exit != nil {
		heading = append(heading, fmt.Sprintf("exit %d in %d ms", *e.Exit, e.MS))
	}
	var text strings.Builder
	fmt.Fprintln(&text, strings.Join(strings.Fields(strings.Join(heading, " ")), " "))
	for _, part := range [][2]string{
		{"  ", e.Purpose}, {"$ ", e.Command}, {"< ", e.Stdin}, {"  ", e.Stdout}, {"! ", e.Stderr},
		{"? ", e.Unfinished}, {"  ", e.Reason}, {"  ", e.GitStatus}, {"  ", e.Unpushed}, {"  ", e.Error},
	} {
		for line := range strings.Lines(part[1]) {
			fmt.Fprintf(&text, "  %s%s\n", part[0], strings.TrimSuffix(line, "\n"))
		}
	}
	return text.String()
}
