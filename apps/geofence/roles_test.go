package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// startRoles starts each role by itself, secured as the docs say, and returns the addresses for people, devices and senders.
func startRoles(t *testing.T) (console, devices, senders string) {
	geofence, tandem := launchtest.Build(t, "."), launchtest.Build(t, "../tandem")
	t.Chdir(t.TempDir())
	for _, line := range []string{
		"certs ca", "certs node master --pair master", "certs node processor --pair processor", "certs node receiver --pair receiver",
		"certs node recorder --pair recorder", "certs server front --pair front --scopes read",
		"tokens new inner.yaml front --scopes read,write --out front.token",
		"tokens new outer.yaml dispatcher --scopes read,admin --out dispatcher.token",
		"tokens new outer.yaml viewer --scopes read --out viewer.token",
		"tokens new outer.yaml phones --scopes write --out phones.token",
	} {
		run(t, tandem, strings.Fields(line)...)
	}
	group, _ := launchtest.NewGroup(t)
	at, err := group.Addresses(7)
	if err != nil {
		t.Fatal(err)
	}
	start := func(role, certificate string, flags ...string) {
		tls := []string{role, "--tls-ca=certs/ca.pem", "--tls-cert=certs/" + certificate + ".pem", "--tls-key=certs/" + certificate + ".key"}
		if _, err := group.Start(role, nil, geofence, slices.Concat(tls, flags)...); err != nil {
			t.Fatal(err)
		}
	}
	const inner, outer, front = "--token-hashes=inner.yaml", "--token-hashes=outer.yaml", "--token-file=front.token"
	start("master", "master", inner, "--data=m", "--listen", at[0], "--downstream=processor")
	start("processor", "processor", inner, "--data=p", "--listen", at[1], "--downstream=receiver", "--downstream=recorder",
		"--subscribe=definitions="+at[0], "--subscribe=reviews="+at[6])
	start("recorder", "recorder", inner, "--data=t", "--listen", at[6], "--downstream=processor", "--subscribe=tracks="+at[1])
	start("receiver", "receiver", inner, "--data=r", "--listen", at[2], "--subscribe=alerts="+at[1])
	start("console", "front", outer, front, "--http", at[3], "--master", at[0], "--processor", at[1], "--receiver", at[2], "--recorder", at[6])
	start("gateway", "front", outer, front, "--devices", at[4], "--listen", at[5], "--processor", at[1])
	return at[3], at[4], at[5]
}

func credentialsOf(t *testing.T, holder string) secure.Credentials {
	flags := secure.Flags{CA: "certs/ca.pem"}
	if holder != "" {
		flags.TokenFile = holder + ".token"
	}
	credentials, err := flags.Client()
	if err != nil {
		t.Fatal(err)
	}
	return credentials
}

// ask returns the answer's status and body, once the port is open.
func ask(t *testing.T, holder, method, address, path, body string) (answer string) {
	t.Helper()
	credentials := credentialsOf(t, holder)
	if err := launch.Await(t.Context(), address, func(ctx context.Context) error {
		request, err := credentials.NewRequest(ctx, method, address, path, strings.NewReader(body))
		if err != nil {
			return err
		}
		response, err := (&http.Client{Transport: credentials.Transport()}).Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		answer = response.Status[:4] + string(text)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestEachRoleByItselfWithTLSAndTokens(t *testing.T) {
	console, devices, senders := startRoles(t)
	phones, err := os.ReadFile("phones.token")
	if err != nil {
		t.Fatal(err)
	}
	const fix, zone = "/?id=van&lat=50&lon=5&timestamp=1700000000", `{"geometry":{"type":"Point","coordinates":[5,50]},"radius_m":100}`
	for _, c := range []struct{ holder, method, address, path, body, want string }{
		{"", "GET", console, "/", "", "401"},
		{"front", "GET", console, "/api/vehicles", "", "401"},
		{"phones", "GET", console, "/api/vehicles", "", "403"},
		{"phones", "PUT", console, "/api/vehicles/van", "{}", "403"},
		{"viewer", "PUT", console, "/api/vehicles/van", "{}", "403"},
		{"dispatcher", "PUT", console, "/api/vehicles/van", "{}", "201"},
		{"dispatcher", "PUT", console, "/api/zones/yard", zone, "201"},
		{"viewer", "GET", console, "/", "", "200"},
		{"", "GET", devices, fix, "", "401"},
		{"", "GET", devices, fix + "&token=wrong", "", "401"},
		{"viewer", "GET", devices, fix, "", "403"},
		{"", "GET", devices, fix + "&token=" + strings.TrimSpace(string(phones)), "", "200"},
		{"phones", "GET", console, "/api/vehicles/van/track", "", "403"},
		{"viewer", "GET", console, "/api/vehicles/van/track", "", "200"},
		{"phones", "GET", devices, fix, "", "200"},
	} {
		if got := ask(t, c.holder, c.method, c.address, c.path, c.body); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %.200s", c, got)
		}
	}

	if _, err := fleet.Fixes.Dial(t.Context(), senders, client.Options{Credentials: credentialsOf(t, "viewer")}); err == nil {
		t.Error("a viewer may send fixes")
	}
	sender, err := fleet.Fixes.Dial(t.Context(), senders, client.Options{Credentials: credentialsOf(t, "phones")})
	if err != nil {
		t.Fatal(err)
	}
	away := &fleet.Fix{Vehicle: fleet.MustVehicleID("van"), At: time.Unix(1_700_000_060, 0), Position: fleet.Point{Lat: 51, Lon: 5}}
	if err := errors.Join(sender.Send(t.Context(), away), sender.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	await(t, "both alerts", func() bool {
		history := ask(t, "viewer", "GET", console, "/api/alerts.csv", "")
		return strings.Count(history, "entered,yard") == 1 && strings.Count(history, "exited,yard") == 1
	})
}

func TestAnOpenPortBeyondLoopbackIsRefused(t *testing.T) {
	geofence := launchtest.Build(t, ".")
	for _, ports := range [][]string{{"--http=0.0.0.0:0", "--devices=:0"}, {"--http=:0", "--devices=0.0.0.0:0"}} {
		output, err := exec.CommandContext(t.Context(), geofence, append([]string{"serve", "--data", t.TempDir()}, ports...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), "--insecure") {
			t.Errorf("%v: got %s, error %v", ports, output, err)
		}
	}
}
