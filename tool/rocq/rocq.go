// Package rocq shows the goals of a Rocq (or Coq) proof, and tries tactics there.
//
// Each call replays the file on disk in a new toplevel, inside the workspace's
// sandbox. Nothing is kept between calls.
package rocq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const maxFileBytes = 4 << 20

// Installed reports whether the runner's commands find a Rocq or Coq toplevel. It starts no process.
func Installed(runner *sandbox.Runner) bool { return toplevel(runner.LookPath) != nil }

type arguments struct {
	Path      string `json:"path" validate:"required,max=4096" jsonschema_description:"A .v file, from the project directory."`
	Line      int    `json:"line" validate:"min=0" jsonschema_description:"Counted from 0."`
	Character int    `json:"character" validate:"min=0" jsonschema_description:"Counted from 0, in UTF-16 units."`
	Mode      string `json:"mode,omitempty" validate:"omitempty,oneof=before after" jsonschema_description:"Stop before (the default) or after the sentence at the position."`
	Text      string `json:"text,omitempty" validate:"max=65536" jsonschema_description:"Sentences to run there first, such as 'intros. simpl.'"`
}

// Goals returns the tool "rocq_goals". It is not read-only: Rocq code can write files.
func Goals(ws *repo.Workspace) tool.Tool {
	return tool.New("rocq_goals",
		"Show the goals at a position in a Rocq or Coq file, optionally after trying some tactics there. "+
			"The file is not changed. What it requires must have been compiled.",
		func(ctx context.Context, in arguments) (tool.Result, error) {
			state, err := goals(ctx, ws, in)
			if err != nil {
				return tool.Result{}, err
			}
			return state.result()
		}).With(tool.RunsCode | tool.ReportsWrites)
}

func goals(ctx context.Context, ws *repo.Workspace, in arguments) (*state, error) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name := filepath.Join(ws.Project, in.Path)
	if filepath.IsAbs(in.Path) {
		name, _ = filepath.Rel(ws.Root, in.Path) // both are absolute
	}
	if !filepath.IsLocal(name) || filepath.Ext(name) != ".v" {
		return nil, fmt.Errorf("'%s' is not a .v file in the workspace", in.Path)
	}
	if err := ws.Guard.CheckRead(name); err != nil {
		return nil, fmt.Errorf("'%s' %w", in.Path, err)
	}
	source, err := readText(root, name)
	if err != nil {
		return nil, fmt.Errorf("'%s': %w", in.Path, err)
	}
	at, err := offset(source, in.Line, in.Character)
	if err != nil {
		return nil, err
	}
	probe, rest := split(in.Text)
	if rest != "" {
		return nil, fmt.Errorf("text ends in the unfinished sentence %.40q: close it with a period", rest)
	}
	dir, flags, err := projectFlags(root, name)
	if err != nil {
		return nil, err
	}
	sentences, _ := split(source)
	return replay(ctx, ws.Box, session{
		dir: filepath.Join(ws.Root, dir), flags: append(flags, "-topfile", filepath.Join(ws.Root, name)),
		prefix: upTo(sentences, at, in.Mode == "after"), probe: probe,
	})
}

// offset turns a line and a UTF-16 column into an index of source.
func offset(source string, line, character int) (int, error) {
	lines := strings.SplitAfter(source, "\n")
	if line >= len(lines) {
		return 0, fmt.Errorf("line %d is past the end: the last is %d, counting from 0", line, len(lines)-1)
	}
	at, units := len(strings.Join(lines[:line], "")), 0
	text := strings.TrimRight(lines[line], "\r\n")
	for i, r := range text {
		if units >= character {
			return at + i, nil
		}
		units += utf16.RuneLen(r)
	}
	if units < character {
		return 0, fmt.Errorf("character %d is past the end of line %d, which has %d", character, line, units)
	}
	return at + len(text), nil
}

// projectFlags returns the directory and the options of the project file nearest to name.
func projectFlags(root *os.Root, name string) (dir string, flags []string, err error) {
	for dir = name; dir != "."; {
		dir = filepath.Dir(dir)
		for _, file := range []string{"_RocqProject", "_CoqProject"} {
			text, err := readText(root, filepath.Join(dir, file))
			if err == nil {
				return dir, parseProject(text), nil
			} else if !errors.Is(err, fs.ErrNotExist) {
				return "", nil, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return filepath.Dir(name), nil, nil
}

func readText(root *os.Root, name string) (string, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not block
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("not a regular file of at most %d bytes", maxFileBytes)
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxFileBytes), unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
