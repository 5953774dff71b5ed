package printing

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxNameBytes leaves room for a code and an extension within the 255 bytes that file systems allow.
const maxNameBytes = 120

// windowsDevice finds the names that Windows gives no file, whatever the extension.
var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// safeName makes a file's name that every system takes, and that names no folder.
func safeName(text string) string {
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:*?"<>|`, r) || !unicode.IsPrint(r) {
			return '-'
		}
		return r
	}, strings.ToValidUTF8(text[:min(len(text), maxNameBytes)], ""))
	if strings.HasPrefix(name, ".") || windowsDevice.MatchString(name) {
		return "_" + name
	}
	return name
}

// label is what names a link's file.
type label struct{ name, code string }

// nameFiles returns a distinct name for each label, even where a file system ignores case. All that would share a name
// get their code too, so that none can be taken for another's.
func nameFiles(labels []label) []string {
	key := func(name string) string { return strings.ToLower(norm.NFC.String(name)) }
	names, wanted := make([]string, len(labels)), map[string]int{}
	for i, l := range labels {
		names[i] = safeName(l.name)
		wanted[key(names[i])]++
	}
	for i, l := range labels {
		if wanted[key(names[i])] == 1 {
			continue
		}
		stem := names[i]
		if l.name != l.code {
			stem += "~" + safeName(l.code)
		}
		names[i] = stem
		for n := i + 1; wanted[key(names[i])] > 0; n += len(labels) {
			names[i] = fmt.Sprintf("%s~%d", stem, n)
		}
		wanted[key(names[i])]++
	}
	return names
}
