package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// expectAll runs commands in order. Each is followed by what its output, or its error, must have.
func expectAll(t *testing.T, script ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for i := 0; i < len(script); i += 2 {
		output, err := tandem(ctx, strings.Fields(script[i])...)
		if got := fmt.Sprint(output, "error: ", err); !strings.Contains(got, script[i+1]) || ctx.Err() != nil {
			t.Errorf("%s: got %s, want %s", script[i], got, script[i+1])
		}
	}
}

const noError = "error: <nil>"

func TestMakingCredentials(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("witness.yaml", []byte("data: w\nlisten: 0.0.0.0:0"), 0o600))
	expectAll(t,
		"certs node a --pair shop", `make one with "tandem certs ca"`,
		"certs ca", noError,
		"certs ca", "is already there",
		"certs node ca --pair shop", "is already there",
		"certs node ../a --pair shop", "cannot name a certificate",
		"certs node a --pair shop --host 10.0.0.1:7400", "leave out any port",
		"certs node a --pair shop --dir certs", "--tls-key certs",
		"certs client c --pair shop --scopes root", `"root" is not a scope`,
		"witness --data w --listen :0 --tls-ca certs/ca.pem --tls-cert certs/a.pem --tls-key certs/a.key", "a witness needs one for tandem://witness",
		"witness --data w --listen :0 --tls-ca certs/ca.pem", "missing [tls-cert tls-key]",
		"witness --config witness.yaml", "or --insecure if you trust the network (--listen is from witness.yaml:2)",
		"witness --lisen :1", `did you mean "--listen"?`,
		"tokens new t.yaml one --scopes read", "tandem_",
		"tokens new t.yaml one --scopes write --out two.token", "already a token called one",
		"tokens new t.yaml two --scopes Write,admin --out two.token", noError,
		"tokens new t.yaml three --scopes read --out two.token", "--out: open two.token",
		"tokens revoke t.yaml one", noError,
		"tokens revoke t.yaml one", "no token of that name",
		"tokens list t.yaml", "CHANNELS\ntwo   write,admin  20",
		"send node.invalid:8400 orders Peek {} --token-file two.token", "the token would go in clear",
		"snapshot node.invalid:7410 --token-file two.token", "the token would go in clear",
	)
	if info, err := os.Stat("two.token"); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, error %v", info, err)
	}
}

func TestEveryClientCommandTakesCredentials(t *testing.T) {
	program := launchtest.Build(t, "../../internal/testapps/till/node")
	t.Chdir(t.TempDir())
	expectAll(t, "certs ca --dir .", noError, "certs ca --dir other", noError, "certs node a --dir . --pair till", noError,
		"certs client ops --dir . --pair till --scopes admin", noError, "tokens new t.yaml till --scopes read,write --out till.token", noError)
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(2)
	must(t, err)
	web, admin := addresses[0], addresses[1]
	_, err = group.Start("till", nil, program, "--data", "data", "--listen", ":0", "--http", web, "--admin", admin,
		"--tls-ca", "ca.pem", "--tls-cert", "a.pem", "--tls-key", "a.key", "--token-hashes", "t.yaml")
	must(t, err)
	must(t, launch.Await(ctx, "the node", func(ctx context.Context) error {
		_, err := tandem(ctx, "send", web, "orders", "Peek", "{}", "--tls-ca", "ca.pem", "--token-file", "till.token")
		return err
	}))
	const token, certificate = " --token-file till.token", " --tls-cert ops.pem --tls-key ops.key"
	expectAll(t, "tail "+web+" balances", "this port speaks TLS", "snapshot "+admin, "this port speaks TLS")
	t.Setenv("TANDEM_TLS_CA", "ca.pem")
	expectAll(t,
		"send "+web+" orders Deposit {}", "this needs a token",
		"send "+web+" orders Deposit {} --timeout 5m --tls-ca other/ca.pem"+token, "unknown authority",
		"send https://"+web+` orders Deposit {"amount":3}`+token, `{"amount":3}`,
		"tail "+web+" balances --no-follow --ack"+token, "{\"amount\":3}}\n"+noError,
		"snapshot "+admin+token, "needs the scope admin",
		"snapshot "+admin+certificate, noError,
		"dead-letters list "+admin+token, "needs the scope admin",
		"dead-letters list "+admin+certificate, noError,
		"dead-letters discard --all "+admin+certificate, noError,
	)
}
