package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider/catalog"
)

func modelsCommand() *cobra.Command {
	var providers, asJSON bool
	cmd := &cobra.Command{
		Use:   "models [TEXT]",
		Short: "List the models that lode knows, with their limits and prices",
		Long: `List the models that lode knows, or those whose PROVIDER/NAME has TEXT in it.

Prices are US dollars for a million tokens. Models that have ended are left out.
A model that is not listed can still be used. LODE_MODELS_FILE adds and changes entries.`,
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := writer.CatalogFromEnv(os.Environ())
			if err != nil {
				return err
			}
			surviveClosedPipes()
			out, text := terminal.Guard(os.Stdout), strings.ToLower(strings.Join(args, ""))
			if providers {
				err = list(out, asJSON, text, c.Providers(), providerColumns, providerRow)
			} else {
				err = list(out, asJSON, text, currentModels(c), modelColumns, modelRow)
			}
			if errors.Is(err, syscall.EPIPE) { // a reader such as head has seen enough
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&providers, "providers", false, "list the providers, with their servers, key variables and default models")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON lines")
	return cmd
}

func currentModels(c catalog.Catalog) []catalog.Model {
	today := time.Now().Format(time.DateOnly)
	return slices.DeleteFunc(c.Models(), func(m catalog.Model) bool { return m.Ends != "" && m.Ends < today })
}

// list prints the items whose first cell has text in it.
func list[T any](out io.Writer, asJSON bool, text string, items []T, columns string, row func(T) []string) error {
	items = slices.DeleteFunc(items, func(item T) bool { return !strings.Contains(strings.ToLower(row(item)[0]), text) })
	if len(items) == 0 {
		return fmt.Errorf("nothing that is listed has %q in its name", text)
	}
	if asJSON {
		for _, item := range items {
			if err := json.NewEncoder(out).Encode(item); err != nil {
				return err
			}
		}
		return nil
	}
	buffered := bufio.NewWriter(out)
	table := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, columns)
	for _, item := range items {
		cells := row(item)
		for i := range cells {
			cells[i] = cmp.Or(cells[i], "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return cmp.Or(table.Flush(), buffered.Flush())
}

const (
	providerColumns = "PROVIDER\tKEY VARIABLE\tDEFAULT MODEL\tBASE URL"
	modelColumns    = "MODEL\tWINDOW\tOUTPUT\t$ IN\t$ OUT\t$ CACHE READ\t$ CACHE WRITE\tIMAGES\tREASONING\tENDS"
)

func providerRow(p catalog.Provider) []string {
	return []string{p.Name, p.KeyVariable, p.Default, p.BaseURL}
}

func modelRow(m catalog.Model) []string {
	tokens := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") } // zero is not known
	prices := make([]string, 4)
	if p := m.Price; p != nil {
		for i, usd := range []float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
			prices[i] = strconv.FormatFloat(usd, 'f', -1, 64)
		}
	}
	images := ""
	if m.Images != nil {
		images = map[bool]string{true: "yes", false: "no"}[*m.Images]
	}
	return slices.Concat([]string{fullName(m), tokens(m.ContextWindow), tokens(m.OutputLimit)}, prices,
		[]string{images, strings.Join(m.Reasoning, ","), m.Ends})
}

func fullName(m catalog.Model) string { return strings.TrimPrefix(m.Provider+"/"+m.Name, "/") }

func completeModel(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	c, _ := writer.CatalogFromEnv(os.Environ()) // without the user's file, if that is faulty
	for _, m := range currentModels(c) {
		if m.Provider != "" && strings.HasPrefix(fullName(m), typed) {
			names = append(names, fullName(m))
		}
	}
	return names, noFiles
}
