package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"pipit/control/internal/cli/display"
)

// BeforeApply names each variable that decides what a command on files does. Scripts may rely on these variables,
// but one that is left over in a shell must not change links unseen. The other client commands read none.
//
//nolint:unparam // kong's hooks return an error
func (*grammar) BeforeApply(parsed *kong.Context) error {
	command := parsed.Selected()
	if command == nil || command.Group == nil || command.Group.Key != "Files" {
		return nil
	}
	for _, flag := range command.Flags {
		// A key is a secret, and standard error often goes to a log.
		connects := strings.HasSuffix(flag.Name, "-key") || flag.Group != nil && flag.Group.Key == "Connection"
		given := slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag == flag && !p.Resolved })
		if connects || given || len(flag.Envs) == 0 {
			continue
		}
		for _, variable := range []string{flag.Envs[0], flag.Envs[0] + "_FILE"} {
			if value := os.Getenv(variable); value != "" {
				fmt.Fprintf(os.Stderr, "Note: %s=%s sets --%s.\n", variable, display.Text(value), flag.Name)
			}
		}
	}
	return nil
}
