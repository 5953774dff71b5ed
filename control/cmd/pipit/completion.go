package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"pipit/shared/cli"
)

// The scripts ask the program itself, so they never fall behind its flags.
var completionScripts = map[string]string{
	"bash": `_pipit() {
  local IFS=$'\n' current=${COMP_WORDS[COMP_CWORD]}
  [[ $current == = ]] && current=
  COMPREPLY=($("${COMP_WORDS[0]}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null))
}
complete -o default -F _pipit pipit`,

	"zsh": `_pipit() {
  local -a offers
  offers=(${(f)"$(${words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offers )); then compadd -a offers; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _pipit pipit`,

	"fish": `function __pipit_offers
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  $words[1] complete -- $words[2..-1] "$current" 2>/dev/null | string match -r '.+'
end
complete -c pipit -n '__pipit_offers >/dev/null' -f -a '(__pipit_offers)'`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Add one line to your shell's start-up file.

Examples:

  eval "$(pipit completion bash)"    # ~/.bashrc
  eval "$(pipit completion zsh)"     # ~/.zshrc
  pipit completion fish | source     # ~/.config/fish/config.fish`
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

// completeCommand answers the scripts.
type completeCommand struct {
	Words []string `arg:"" optional:""`
}

func (c *completeCommand) Run(parsed *kong.Context) error {
	for _, offer := range cli.Complete(parsed.Model.Node, c.Words) {
		if _, err := fmt.Println(offer); err != nil {
			return err
		}
	}
	return nil
}
