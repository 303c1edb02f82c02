package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/skill"
	"github.com/lode-agent/lode/lode/terminal"
)

func skillCommand() *cobra.Command {
	show := &cobra.Command{
		Use: "show", Short: "Print the skill", Args: arguments(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(skill.Text())
			return err
		},
	}
	return group("skill", "Teach another coding agent to prove with lode's Lean tools", skillInstallCommand(), show)
}

func skillInstallCommand() *cobra.Command {
	var (
		agents         []string
		project, force bool
	)
	cmd := &cobra.Command{
		Use: "install", Short: "Put the skill where Claude Code and Codex look for it", Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			placeOf := func(a skill.Agent) (skill.Place, error) { return skill.ForUser(a, os.Getenv) }
			if project {
				here, err := lode.InPlace(cmd.Context(), ".")
				if err != nil {
					return err
				}
				placeOf = func(a skill.Agent) (skill.Place, error) { return skill.ForProject(a, here.Dir) }
			}
			var places []skill.Place
			for _, agent := range agents {
				place, err := placeOf(skill.Agent(agent))
				if err != nil {
					return inputError{err}
				}
				places = append(places, place)
			}
			if places == nil {
				return usagef("--agent names none")
			}
			return installSkill(places, force)
		},
	}
	all := []string{string(skill.Claude), string(skill.Codex)}
	cmd.Flags().StringSliceVar(&agents, "agent", all, "install only for these `AGENTS`")
	cmd.Flags().BoolVar(&project, "project", false, "install in the repository here, and not in your home directory")
	cmd.Flags().BoolVar(&force, "force", false, "replace a file that differs")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(all, noFiles)))
	return cmd
}

func installSkill(places []skill.Place, force bool) (failures error) {
	out := terminal.Guard(os.Stdout)
	for _, place := range places {
		switch written, err := place.Install(force); {
		case errors.Is(err, skill.ErrDiffers):
			failures = errors.Join(failures, fmt.Errorf("%w, and is left as it is: --force replaces it", err))
		case err != nil:
			failures = errors.Join(failures, err)
		case written:
			fmt.Fprintln(out, "installed", place.Path())
		default:
			fmt.Fprintln(out, "up to date", place.Path())
		}
	}
	return failures
}
