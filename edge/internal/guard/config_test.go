package guard

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestFlags(t *testing.T) {
	var config Config
	parser := kong.Must(&config)
	if _, err := parser.Parse(nil); err != nil || config != defaults {
		t.Errorf("defaults are %+v, %v", config, err)
	}
	for _, flag := range []string{"--scan-limit", "--address-rate-limit"} {
		if _, err := parser.Parse([]string{flag + "=-1"}); err == nil || !strings.Contains(err.Error(), flag+": -1") {
			t.Errorf("%s=-1 gave %v", flag, err)
		}
	}
}

func TestZeroTurnsEverythingOff(t *testing.T) {
	g := New(Config{}, nil, secret, nil)
	g.Hit(scanner)
	if _, ok := g.Take(scanner); !ok || scan(g, scanner, earnPass(t, g, scanner), 1000) != 1000 {
		t.Error("a request was refused")
	}
}
