package gateway_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
)

// site is a running pair, whose first node leads to begin with.
type site struct {
	launch.Pair
	t    *testing.T
	ctx  context.Context
	http [2]string
}

var must = testkit.Must

func startSite(t *testing.T, program string) *site {
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	return startSiteIn(ctx, t, group, dir, [2]string{program, program})
}

func startSiteIn(ctx context.Context, t *testing.T, group *launch.Group, dir string, programs [2]string) *site {
	addresses, err := group.Addresses(6)
	must(t, err)
	s := &site{t: t, ctx: ctx, http: [2]string(addresses[4:])}
	s.Pair = group.NewPairAt("till", dir, [2]launch.Place{
		{Address: addresses[0], Admin: addresses[2], Command: []string{programs[0], "--http", s.http[0]}},
		{Address: addresses[1], Admin: addresses[3], Command: []string{programs[1], "--http", s.http[1]}},
	})
	must(t, s.Start(ctx))
	return s
}

// answer is a response whose body may be read whole, or line by line.
type answer struct {
	t      *testing.T
	asked  string
	status int
	header http.Header
	body   *bufio.Reader
	hangUp func() error
}

// ask makes a request such as "GET /model". Headers are names and values by turns.
func (s *site) ask(node int, line, body string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.ctx, method, "http://"+s.http[node]+path, strings.NewReader(body))
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	if request.Header.Get("Transfer-Encoding") != "" {
		request.ContentLength = -1
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	return answer{s.t, line, response.StatusCode, response.Header, bufio.NewReader(response.Body), response.Body.Close}
}

func (a answer) text() string {
	a.t.Helper()
	text, err := io.ReadAll(a.body)
	must(a.t, err)
	return string(text)
}

// is checks the status, and that the body is exactly some lines.
func (a answer) is(status int, lines ...string) {
	a.t.Helper()
	if got, want := a.text(), strings.Join(append(lines, ""), "\n"); a.status != status || got != want {
		a.t.Errorf("%s: got %d %.500s, want %d %s", a.asked, a.status, got, status, want)
	}
}

// has checks the status, and that the body has some text in it.
func (a answer) has(status int, want string) {
	a.t.Helper()
	if got := a.text(); a.status != status || !strings.Contains(got, want) {
		a.t.Errorf("%s: got %d %.500s, want %d and %s", a.asked, a.status, got, status, want)
	}
}

// goesOn checks that the next lines of a stream have some text in each.
func (a answer) goesOn(lines ...string) {
	a.t.Helper()
	for _, want := range lines {
		if got, err := a.body.ReadString('\n'); err != nil || !strings.Contains(got, want) {
			a.t.Fatalf("%s: got %.500q, error %v; want %s", a.asked, got, err, want)
		}
	}
}
