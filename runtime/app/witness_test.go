package app_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
)

func TestBadFlagsForEtcdAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("empty", nil, 0o600))
	const etcd = "--witness etcd://:1/t "
	for flags, want := range map[string]string{
		"--witness etcd://:1":                             "must be followed by a prefix",
		"--witness etcd://root:hunter2@:1/t":              "--etcd-password-file",
		"--witness https://root:hunter2@:1/t":             "for TLS, add --etcd-ca",
		"--witness etcd://:1,db.invalid/t":                "db.invalid:2379 is beyond loopback",
		"--etcd-user u":                                   "need --witness etcd://",
		etcd + "--etcd-user u":                            "go together",
		etcd + "--etcd-user u --etcd-password-file empty": "empty must hold a password",
		etcd + "--etcd-ca empty":                          "--etcd-ca: empty holds no certificate",
		etcd + "--etcd-cert c --etcd-key k":               "--etcd-cert needs --etcd-ca",
		etcd + "--etcd-ca empty --etcd-key k":             "--etcd-cert and --etcd-key go together",
	} {
		err := app.Run(t.Context(), ledger.NewKeeper, strings.Fields("--data d --listen :0 --peer :1 "+flags), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got error %v, want %q", flags, err, want)
		}
	}
}
