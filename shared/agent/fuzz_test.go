package agent_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pipit/shared/agent"
)

func FuzzHeaders(f *testing.F) {
	for _, p := range people {
		f.Add([]byte(p.ua))
	}
	for _, ua := range bots {
		f.Add([]byte(ua[:min(len(ua), 600)]))
	}
	for header := range languages {
		f.Add([]byte(header[:min(len(header), 600)]))
	}
	f.Fuzz(func(t *testing.T, header []byte) {
		original := bytes.Clone(header)
		agent.IsBot(header)
		if device, os := agent.Platform(header); !slices.Contains(agent.Devices, device) || !slices.Contains(agent.Systems, os) {
			t.Errorf("Platform = %q, %q, which is not listed", device, os)
		}
		if family := agent.Browser(header); family == "" || family != strings.ToLower(family) {
			t.Errorf("Browser = %q", family)
		}
		if tag := agent.Language(header); !bytes.Contains(header, tag) || !bytes.Equal(agent.Language(tag), tag) {
			t.Errorf("Language = %q, which is not a tag of the header", tag)
		}
		if !bytes.Equal(header, original) {
			t.Errorf("the header became %q", header)
		}
	})
}
