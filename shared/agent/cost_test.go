package agent_test

import (
	"strings"
	"testing"

	"pipit/shared/agent"
)

func TestNothingAllocates(t *testing.T) {
	var headers [][]byte
	for _, p := range people {
		headers = append(headers, []byte(p.ua))
	}
	for _, ua := range bots {
		headers = append(headers, []byte(ua))
	}
	for header := range languages {
		headers = append(headers, []byte(header))
	}
	allocations := testing.AllocsPerRun(5, func() {
		for _, header := range headers {
			agent.IsBot(header)
			agent.Platform(header)
			agent.Browser(header)
			agent.Language(header)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations, want 0", allocations)
	}
}

func benchmark(b *testing.B, read func(ua []byte)) {
	for _, c := range []struct{ name, ua string }{
		{"windows", onWindows}, {"android", onAndroid}, {"iphone", people[2].ua}, {"linux", people[3].ua},
		{"curl", "curl/8.12.0"}, {"long", onAndroid + strings.Repeat(" App/1.2 (en)", 1000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			ua := []byte(c.ua)
			for b.Loop() {
				read(ua)
			}
		})
	}
}

func BenchmarkIsBot(b *testing.B)    { benchmark(b, func(ua []byte) { agent.IsBot(ua) }) }
func BenchmarkPlatform(b *testing.B) { benchmark(b, func(ua []byte) { agent.Platform(ua) }) }
func BenchmarkBrowser(b *testing.B)  { benchmark(b, func(ua []byte) { agent.Browser(ua) }) }

func BenchmarkLanguage(b *testing.B) {
	header := []byte("pt-BR,pt;q=0.9,en;q=0.8")
	for b.Loop() {
		agent.Language(header)
	}
}
