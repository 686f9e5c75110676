package settings_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/settings"
)

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.String("peer", "none", "")
	flags.String("log-level", "info", "")
	flags.Duration("timeout", time.Second, "")
	flags.Bool("sync", false, "")
	flags.StringArray("subscribe", nil, "")
	return flags
}

type sources struct{ args, environment, file string }

func (s sources) parse(t *testing.T) (*pflag.FlagSet, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("n.yaml", []byte(s.file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHOP_CONFIG", "n.yaml")
	for entry := range strings.SplitSeq(s.environment, ";") {
		if name, value, found := strings.Cut(entry, "="); found {
			t.Setenv(name, value)
		}
	}
	flags := newFlags()
	return flags, settings.Parse(flags, strings.Fields(s.args), "SHOP")
}

func TestPrecedence(t *testing.T) {
	const file = "peer: file\nlog-level: warn\nsync: yes\nsubscribe:\n  - a=:1,:2\n  - b=:3\n"
	for _, c := range []struct {
		sources
		want string
	}{
		{sources{}, "none info false []"},
		{sources{file: "# nothing yet\n---\n"}, "none info false []"},
		{sources{file: file}, `file warn true ["a=:1,:2",b=:3]`},
		{sources{file: "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")}, `file warn true ["a=:1,:2",b=:3]`},
		{sources{file: "Log_Level: &l debug\npeer: *l\nsubscribe: a=:1"}, "debug debug false [a=:1]"},
		{sources{"", "SHOP_PEER=env;SHOP_SYNC=off;SHOP_LOG_LEVEL=;SHOP_SUBSCRIBE=c=:4,:5 d=:6", file}, `env warn false ["c=:4,:5",d=:6]`},
		{sources{"--peer flag --subscribe e=:7 --sync=false", "SHOP_PEER=env;SHOP_SUBSCRIBE=c=:4", file}, "flag warn false [e=:7]"},
		{sources{environment: "SHOP_PORT=tcp://x;SHOP_PEER_PORT=1;SHOP_TOKEN_FILE=t;SHOPS=1"}, "none info false []"},
	} {
		t.Run("", func(t *testing.T) {
			flags, err := c.parse(t)
			value := func(name string) pflag.Value { return flags.Lookup(name).Value }
			if got := fmt.Sprint(value("peer"), value("log-level"), value("sync"), value("subscribe")); err != nil || got != c.want {
				t.Errorf("%+v: got %s, error %v", c, got, err)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for given, want := range map[sources]string{
		{args: "--timeuot 1s"}:                           `unknown flag: --timeuot; did you mean "--timeout"?`,
		{environment: "SHOP_LOGLEVEL=warn"}:              `"SHOP_LOGLEVEL"; did you mean SHOP_LOG_LEVEL?`,
		{environment: "SHOP_PERE=x"}:                     "did you mean SHOP_PEER?",
		{environment: "SHOP_TIMEOUT=soon"}:               `SHOP_TIMEOUT: invalid argument "soon"`,
		{environment: "SHOP_CONFIG=missing.yaml"}:        "(--config is from SHOP_CONFIG)",
		{file: "peer: x\ntimeuot: 1s"}:                   `n.yaml:2: unknown key "timeuot"; did you mean "timeout"?`,
		{file: "\n\ntimeout: 5"}:                         `n.yaml:3: invalid argument "5"`,
		{file: "peer: a\npeer: b", args: "--peer c"}:     "n.yaml:2: peer is already set on line 1",
		{file: "peer: [a, b]"}:                           "n.yaml:1: peer takes a single value",
		{file: "subscribe:\n- a\n- {b: c}"}:              "n.yaml:3: subscribe takes a single value",
		{file: "peer:"}:                                  "n.yaml:1: peer has no value",
		{file: "config: n.yaml"}:                         "one file cannot name another",
		{file: "peer=a"}:                                 `n.yaml: line 1: expected lines of "flag: value"`,
		{file: "peer: a\n---\nsync: true"}:               "n.yaml: line 3: a second document",
		{file: "peer: a\n\tsync: true"}:                  "n.yaml: yaml: line 2",
		{file: strings.Repeat("# a comment\n", 100_000)}: "over the limit of 1 MiB",
	} {
		t.Run("", func(t *testing.T) {
			if _, err := given.parse(t); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got error %v, want %s", err, want)
			}
		})
	}
}

func TestALaterCheckNamesTheOrigin(t *testing.T) {
	flags, err := sources{"--sync", "SHOP_TIMEOUT=1ms", "\npeer: x"}.parse(t)
	if err != nil {
		t.Fatal(err)
	}
	got := settings.Explain(flags, errors.New("--timeout, --sync and --peer clash")).Error()
	if want := "--timeout, --sync and --peer clash (--peer is from n.yaml:2; --timeout is from SHOP_TIMEOUT)"; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzFile(f *testing.F) {
	f.Add([]byte("peer: &a x\nsubscribe: [*a, b]\n? [k]\n: v\n---\n"))
	path := filepath.Join(f.TempDir(), "n.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := settings.Parse(newFlags(), []string{"--config", path}, "SHOP"); err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
