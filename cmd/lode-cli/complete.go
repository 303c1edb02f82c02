package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
)

const noFiles = cobra.ShellCompDirectiveNoFileComp

func completeStartFlags(cmd *cobra.Command) {
	for flag, complete := range map[string]cobra.CompletionFunc{
		"repo":    cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"path":    cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"config":  cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		"agent":   cobra.FixedCompletions([]string{"build\tcarries the task through", "plan\tchanges nothing"}, noFiles),
		"approve": completeList(noFiles, "bash", "write", "edit", "check", "publish", lode.EffectCode, lode.EffectWrite, lode.EffectNetwork, lode.EffectPublish),
		"budget":  completeList(noFiles|cobra.ShellCompDirectiveNoSpace, "usd=", "tokens=", "credits=", "seconds="),
		"resume":  completeID,
		"model":   completeModel,
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
	}
}

// completeList completes the last item of a list with commas.
func completeList(directive cobra.ShellCompDirective, items ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
		for _, item := range items {
			lists = append(lists, typed[:strings.LastIndexByte(typed, ',')+1]+item)
		}
		return lists, directive
	}
}

// completeID offers the saved sessions, the most recently active first. It runs
// no command and calls no model, so it does not wait for their settings to be tried.
func completeID(cmd *cobra.Command, _ []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	ctx := cmd.Context()
	settings, _, err := writer.FromEnv(ctx, append(doctor.WithoutModels(os.Environ()), "LODE_SANDBOX=none"))
	if err != nil {
		return nil, noFiles
	}
	settings.ManualPrune = true
	engine, err := openEngine(ctx, settings)
	if err != nil {
		return nil, noFiles
	}
	defer engine.Close()
	for s, err := range engine.List(ctx) {
		if err == nil && strings.HasPrefix(s.ID, typed) {
			about := strings.Fields(terminal.Escape(fmt.Sprintf("%s, %s of %s", s.State, s.Source.Branch, s.Source.URL)))
			ids = append(ids, cobra.CompletionWithDesc(s.ID, strings.Join(about, " ")))
		}
	}
	return ids, noFiles | cobra.ShellCompDirectiveKeepOrder
}
