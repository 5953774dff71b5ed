package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Complete returns what the last of a command line's words can become. With
// nothing to offer, a shell falls back to file names.
func Complete(program *kong.Node, words []string) []string {
	if len(words) == 0 {
		words = []string{""}
	}
	command, last := program, words[len(words)-1]
	var awaiting *kong.Flag // its value
	for _, word := range words[:len(words)-1] {
		if word == "=" { // bash splits --flag=value in three
			continue
		}
		if awaiting != nil {
			awaiting = nil
			continue
		}
		for _, flag := range flagsOf(command) {
			if (word == "--"+flag.Name || word == "-"+string(flag.Short)) && !flag.IsBool() {
				awaiting = flag
			}
		}
		if i := slices.IndexFunc(command.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			command = command.Children[i]
		}
	}
	return slices.DeleteFunc(offers(command, awaiting, last), func(offer string) bool {
		return offer == "" || !strings.HasPrefix(offer, last)
	})
}

func offers(command *kong.Node, awaiting *kong.Flag, last string) (all []string) {
	switch {
	case awaiting != nil:
		return awaiting.EnumSlice()
	case strings.HasPrefix(last, "-"):
		for _, flag := range flagsOf(command) {
			all = append(all, "--"+flag.Name)
			if flag.Tag.Negatable != "" {
				all = append(all, "--no-"+flag.Name)
			}
		}
	case len(command.Positional) > 0:
		return command.Positional[0].EnumSlice()
	default:
		for _, child := range command.Children {
			if !child.Hidden {
				all = append(all, child.Name)
			}
		}
	}
	return all
}

func flagsOf(command *kong.Node) []*kong.Flag {
	if command.DefaultCmd != nil {
		command = command.DefaultCmd
	}
	return slices.Concat(command.AllFlags(true)...)
}
