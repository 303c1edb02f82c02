package terminal

import (
	"context"
	"log/slog"
	"strings"
	"time"
)

// Logger returns a logger for [lode.Config] that prints the engine's warnings,
// such as the retry of a model call, as progress.
func (p *Printer) Logger() *slog.Logger { return slog.New(warnings{p}) }

type warnings struct{ printer *Printer }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Standing attributes only name the session, which the reader knows.
func (w warnings) WithAttrs([]slog.Attr) slog.Handler { return w }
func (w warnings) WithGroup(string) slog.Handler      { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	var facts []string
	var cause string
	for attr := range record.Attrs {
		switch value := attr.Value.Resolve(); {
		case attr.Key == "error":
			cause = ": " + value.String()
		case value.Kind() == slog.KindDuration:
			facts = append(facts, attr.Key+" "+value.Duration().Round(time.Millisecond).String())
		default:
			facts = append(facts, attr.Key+" "+value.String())
		}
	}
	line := record.Message
	if len(facts) > 0 {
		line += " (" + strings.Join(facts, ", ") + ")"
	}
	w.printer.Notef("%s%s", line, cause)
	return nil
}
