package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func TestUpRunsShardsAndStateSearchesThemAll(t *testing.T) {
	port := freePairPort(t)
	file := upFile(t, launchtest.Build(t, "../../examples/wallet/node"), fmt.Sprintf(
		"apps:\n  wallet: {command: ./program.exe, alone: true, shards: 2, port: %d, call: {screenings: wallet}}", port))
	ctx, printed, stop := runUntilStopped(t, "up", file)
	must(t, printed.await(ctx, everyAppIsReady, 1))
	for i, name := range []string{"ann", "abc", "bob", "eve"} {
		_, err := tandem(ctx, "send", printed.httpAddresses("wallet-1"), "deposits", "Deposit", fmt.Sprintf(`{"account": %q, "amount": %d}`, name, 10*i+10))
		must(t, err)
	}
	admins := fmt.Sprintf(":%d/:%d", port+10, port+11)
	got, err := tandem(ctx, "state", admins, "accounts/*/available", "--where", "available<=20")
	want := `{"shard":0,"path":"accounts/abc/available","value":20}` + "\n" + `{"shard":1,"path":"accounts/ann/available","value":10}` + "\n"
	if got != want || err != nil {
		t.Errorf("got %s, error %v", got, err)
	}
	first, err := tandem(ctx, "state", admins, "accounts", "--limit", "1")
	must(t, err)
	rest, err := tandem(ctx, "state", admins, "accounts", "--from", "0:1")
	if all := regexp.MustCompile(`"counts":`).FindAllString(first+rest, -1); len(all) != 4 || err != nil {
		t.Errorf("got %s and then %s, error %v", first, rest, err)
	}
	if _, err := tandem(ctx, "state", fmt.Sprint(":", port+10), "accounts"); err == nil || !strings.Contains(err.Error(), "is shard 0 of 2") {
		t.Errorf("a search of only one shard got error %v", err)
	}
	for query, want := range map[string]int{
		"requests/GetBalance?account=ann": 200, "requests/GetBalance?account=%22": 404, "requests/GetBalance?acount=ann": 400,
		"requests/GetBalance?account=ann&account=abc": 400, "deposits/Deposit?account=ann&amount=1": 405,
	} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+printed.httpAddresses("wallet-0")+"/channels/"+query, nil)
		must(t, err)
		response, err := new(http.Transport).RoundTrip(request)
		must(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("GET %s got %d, want %d", query, response.StatusCode, want)
		}
	}
	must(t, stop())

	must(t, os.WriteFile(file, []byte("apps:\n  wallet: {command: ./program.exe}"), 0o666))
	if _, err := tandem(t.Context(), "up", file); err == nil || !strings.Contains(err.Error(), "has the data of 2 shards") {
		t.Errorf("with fewer shards, got error %v", err)
	}
}
