package wallet_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/npm"
)

func TestAClientThatIsGeneratedFromOpenAPICallsTheWallet(t *testing.T) {
	tools := npm.New(t)
	group, ctx := launchtest.NewGroup(t)
	ports, err := group.Addresses(2)
	must(t, err)
	_, err = group.StartAlone(ctx, "wallet", t.TempDir(), launchtest.Build(t, "./node"), "--http", ports[0], "--call=screenings="+ports[1], "--log-level=error")
	must(t, err)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+ports[0]+"/openapi.json", nil)
	must(t, err)
	response, err := new(http.Transport).RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	document, err := io.ReadAll(response.Body)
	must(t, err)
	source, err := os.ReadFile(filepath.Join("testdata", "client.ts"))
	must(t, err)

	tools.Write("openapi.json", string(document))
	tools.Write("client.ts", strings.Replace(string(source), "ADDRESS", "http://"+ports[0], 1))
	tools.Run("validate-api", "openapi.json")
	tools.Run("openapi-typescript", "openapi.json", "-o", "wallet.ts")
	tools.Run("tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "client.ts")
	if got, want := tools.Run("node", "client.js"), "held 20\n402 available 480\n400\n"; got != want {
		t.Errorf("the client printed %q, want %q", got, want)
	}
}
