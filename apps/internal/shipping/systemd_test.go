package shipping

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// units are the files in docs/systemd. Each comes with a sample of its configuration, which names a port to ask.
var units = []struct{ file, pkg, program, sample, installedAs, port string }{
	{"tandem-node@.service", "examples/counter/node", "counter", "app.yaml", "counter.yaml", ":7410"},
	{"tandem-witness.service", "apps/tandem", "tandem", "witness.yaml", "witness.yaml", ":7390"},
	{"geofence.service", "apps/geofence", "geofence", "geofence.yaml", "geofence.yaml", ":8080"},
	{"tandemq.service", "apps/tandemq", "tandemq", "tandemq.yaml", "tandemq.yaml", ":8080"},
}

func readUnitFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(root, "docs", "systemd", name))
	must(t, err)
	return string(text)
}

func setting(text, key string) string {
	_, rest, _ := strings.Cut(text, "\n"+key+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// TestTheUnits has systemd check each unit, and then does what systemd would,
// but for the sandbox, with the paths under a temporary folder and free ports.
func TestTheUnits(t *testing.T) {
	need(t, "systemd-analyze")
	for _, u := range units {
		t.Run(u.file, func(t *testing.T) {
			dir := t.TempDir()
			group, ctx := launchtest.NewGroup(t)
			moved := strings.NewReplacer("%i", u.program, "/usr/local/bin/", dir+"/", "/etc/tandem/", dir+"/", "/var/lib/", dir+"/state/")
			unit, asked := moved.Replace(readUnitFile(t, u.file)), ""
			config := regexp.MustCompile(`:\d{4}\b`).ReplaceAllStringFunc(readUnitFile(t, u.sample), func(port string) string {
				free, err := group.Addresses(1)
				if must(t, err); port == u.port {
					asked = free[0]
				}
				return free[0]
			})
			path := filepath.Join(dir, strings.Replace(u.file, "@", "@"+u.program, 1))
			must(t, os.WriteFile(path, []byte(unit), 0o644))
			must(t, os.WriteFile(filepath.Join(dir, u.installedAs), []byte(config), 0o600))
			must(t, os.Rename(launchtest.Build(t, module+"/"+u.pkg), filepath.Join(dir, u.program)))

			// It exits with 0 after a key that it does not know.
			if output, err := exec.CommandContext(ctx, "systemd-analyze", "verify", path).CombinedOutput(); err != nil || strings.Contains(string(output), filepath.Base(path)) {
				t.Fatalf("systemd-analyze: %v\n%s", err, output)
			}

			state := filepath.Join(dir, "state", setting(unit, "StateDirectory"))
			must(t, os.MkdirAll(state, 0o700))
			line := strings.Fields(setting(unit, "ExecStart"))
			if !strings.Contains(strings.Join(line, " ")+" ", "--data "+state+" ") {
				t.Errorf("%v keeps its data outside %s, the only folder that it may write", line, state)
			}
			service, err := group.Start(u.program, nil, line[0], line[1:]...)
			must(t, err)
			must(t, launch.Await(ctx, u.program, func(ctx context.Context) error { return answers(ctx, asked) }))
			must(t, service.Stop())
		})
	}
}

func answers(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s/", address), nil)
	if err != nil {
		return err
	}
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
