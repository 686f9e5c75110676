package app_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
)

func TestBadFlagsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("node.yaml", []byte("data: d\ntimeout: 1ms"), 0o600))
	for flags, want := range map[string]string{
		"":                                             "--data DIR is required",
		"--data d extra":                               `unexpected argument "extra"`,
		"--data d --pear :1":                           `unknown flag: --pear; did you mean "--peer"?`,
		"--data d --peer 7402":                         `--peer: "7402" is not HOST:PORT`,
		"--data d --peer db.invalid:7402":              "a peer on another host needs --witness",
		"--data d --witness :7390":                     "--witness needs --peer",
		"--data d --peer :1 --witness /tmp/w":          "is not HOST:PORT, or file:DIR",
		"--data d --peer :1 --pair ../x":               "cannot name a pair",
		"--data d --timeout 1ms":                       "--timeout must be from",
		"--data d --subscribe entries":                 "is not CHANNEL=ADDR,ADDR",
		"--data d --listen :0 --subscribe entry=:1":    `model ledger has no channel "entry"`,
		"--data d --listen 0.0.0.0:0":                  "--listen: \"0.0.0.0:0\" is beyond loopback, and would let anybody in: give --tls-cert, --tls-key and --tls-ca, or --insecure",
		"--data d --listen :0 --admin [::]:0":          "--admin: \"[::]:0\" is beyond loopback",
		"--data d --listen :0 --http 0.0.0.0:0":        "--http: \"0.0.0.0:0\" is beyond loopback",
		"--data d --tls-cert c --tls-key k":            "a node needs --tls-cert, --tls-key and --tls-ca together",
		"--data d --token-hashes t":                    "--token-hashes needs --tls-cert",
		"--data d --tls-cert c --tls-key k --tls-ca a": "--tls-key: open k:",
		"--config node.yaml":                           "(--timeout is from node.yaml:2)",
		"--data d --listen :0 --force-lead 9":          "--force-lead=9 is not an epoch",
		"--data d --listen nonsense":                   "--listen:",
	} {
		if err := app.Run(t.Context(), ledger.NewKeeper, strings.Fields(flags), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", flags, err, want)
		}
	}
}

func TestHelp(t *testing.T) {
	var help strings.Builder
	if err := app.Run(t.Context(), ledger.NewKeeper, []string{"--help"}, &help); err != nil || !strings.Contains(help.String(), "--peer ADDR") {
		t.Errorf("got %s, error %v", &help, err)
	}
}
