package edge

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheEdgeCannotReachTheDatabase(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "./cmd/pipit-edge").Output()
	if err != nil || !strings.Contains(string(output), "valyala/fasthttp") {
		t.Fatalf("go list: %v", err)
	}
	for dependency := range strings.FieldsSeq(string(output)) {
		if strings.Contains(dependency, "jackc/") || strings.HasPrefix(dependency, "pipit/control") {
			t.Errorf("the edge depends on %s", dependency)
		}
	}
}
