package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// applyTags gives two tags a meaning on a command:
//
//	env:"-"      its flags and its subcommands' are about one call, and read only variables that they name
//	example:"…"  lines for its help, and for the help of the command above it
func applyTags(k *kong.Kong) error {
	for _, command := range k.Model.Children {
		if slices.Equal(command.Tag.Envs, []string{"-"}) {
			withoutVariables(command)
		}
		addExamples(k.Model.Name, command)
	}
	return nil
}

func withoutVariables(command *kong.Node) {
	for _, flag := range command.Flags {
		if len(flag.Envs) == 0 {
			flag.Envs = []string{"-"}
		}
	}
	for _, child := range command.Children {
		withoutVariables(child)
	}
}

func addExamples(program string, command *kong.Node) (examples []string) {
	for line := range strings.Lines(command.Tag.Get("example")) {
		examples = append(examples, program+" "+strings.TrimSpace(line))
	}
	for _, child := range command.Children {
		examples = append(examples, addExamples(program, child)...)
	}
	if len(examples) > 0 {
		command.Detail += "\n\nExamples:\n\n  " + strings.Join(examples, "\n  ")
	}
	return examples
}
