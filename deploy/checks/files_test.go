//go:build deploy

package checks

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	st "pipit/bench/stack/stacktest"
)

func TestWorkflow(t *testing.T) { run(t, "actionlint", ".github/workflows/ci.yml") }

func TestScripts(t *testing.T) {
	run(t, "sh", "-c", "shellcheck deploy/*/*.sh deploy/debian/p* .ci/run")
}

func TestUnits(t *testing.T) {
	for unit, program := range map[string]string{"pipit": "pipit", "pipit-control": "pipit", "pipit-edge": "pipit-edge"} {
		path := write(t, filepath.Join(t.TempDir(), unit+".service"),
			adapt(t, "deploy/systemd/"+unit+".service", "ExecStart="+program+" ", "ExecStart="+filepath.Join(st.Bin, program)+" "))
		// It only warns of a misspelt setting.
		if output := run(t, "systemd-analyze", "verify", "--man=false", path); strings.Contains(output, unit+".service") {
			t.Error(output)
		}
		run(t, "systemd-analyze", "security", "--offline=true", "--threshold=25", path)
	}
}

func TestCompose(t *testing.T) {
	dir := t.TempDir()
	config := []string{"--file", "deploy/compose/compose.yaml", "--env-file", dir + "/env", "config", "--format", "json"}
	write(t, dir+"/env", "")
	refuses(t, "make-env.sh", "docker-compose", config...)

	st.Must(t, os.Remove(dir+"/env"))
	run(t, "deploy/compose/make-env.sh", dir+"/env")
	first := run(t, "docker-compose", config...)
	if run(t, "deploy/compose/make-env.sh", dir+"/env"); run(t, "docker-compose", config...) != first {
		t.Error("a second make-env.sh replaced the secrets")
	}
	var project struct {
		Services map[string]struct {
			Environment map[string]string
			Networks    map[string]*struct {
				Address string `json:"ipv4_address"`
			}
		}
	}
	st.Must(t, json.Unmarshal([]byte(first), &project))
	control := project.Services["control"].Environment
	for _, name := range []string{"edge1", "edge2"} {
		edge := project.Services[name].Environment
		if len(edge["PIPIT_EDGE_TOKEN"]) < 32 || edge["PIPIT_EDGE_TOKEN"] != control["PIPIT_EDGE_TOKEN"] || edge["PIPIT_REDIS_URL"] != control["PIPIT_REDIS_URL"] {
			t.Errorf("%s and control do not share their token and Redis", name)
		}
		if edge["PIPIT_TRUSTED_PROXIES"] != project.Services["nginx"].Networks["default"].Address {
			t.Errorf("%s does not trust nginx", name)
		}
	}
}

// No engine is needed for this much: the files that the image's build gets are enough to compile both programs.
func TestImageSources(t *testing.T) {
	dir, allowed := t.TempDir(), strings.Fields(read(t, ".dockerignore"))
	for line := range strings.Lines(read(t, "deploy/docker/Dockerfile")) {
		words := strings.Fields(line)
		if len(words) < 3 || words[0] != "COPY" || strings.HasPrefix(words[1], "--from") {
			continue
		}
		for _, source := range words[1 : len(words)-1] {
			if run(t, "cp", "-R", source, dir); !slices.Contains(allowed, "!"+source) {
				t.Errorf(".dockerignore leaves out %s", source)
			}
		}
	}
	run(t, "env", "CGO_ENABLED=0", "go", "build", "-C", dir, "-trimpath", "./control/cmd/pipit", "./edge/cmd/pipit-edge")
}

func TestPackages(t *testing.T) {
	dir := t.TempDir()
	run(t, "deploy/scripts/dist.sh", dir, "1.2.3-rc1", "linux/"+runtime.GOARCH)
	run(t, "env", "--chdir", dir, "sha256sum", "--check", "SHA256SUMS")
	name, deb := "pipit_1.2.3-rc1_linux_"+runtime.GOARCH, dir+"/pipit_1.2.3-rc1_"+runtime.GOARCH+".deb"
	run(t, "tar", "-C", dir, "-xf", dir+"/"+name+".tar.gz")
	run(t, "dpkg-deb", "--extract", deb, dir+"/root")
	if version := run(t, "dpkg-deb", "--field", deb, "Version"); version != "1.2.3~rc1\n" {
		t.Errorf("the package's version is %q", version)
	}
	if version := run(t, dir+"/"+name+"/pipit-edge", "--version"); version != "pipit-edge v1.2.3-rc1\n" {
		t.Errorf("the archive's version is %q", version)
	}

	pipit, api, links, data := dir+"/root/usr/bin/pipit", freeAddress(t), freeAddress(t), dir+"/data"
	serve(t, command(pipit, "up", "--data-dir", data, "--listen", api, "--edge-listen", links), accepts(links))
	run(t, pipit, "shorten", "https://example.com/", "--code", "hello", "--data-dir", data)
	wantRedirect(t, "http://"+links, "/hello", "https://example.com/")
	st.Eventually(t, "doctor passes", func() bool { return command(pipit, "doctor", "--data-dir", data).Run() == nil })
}
