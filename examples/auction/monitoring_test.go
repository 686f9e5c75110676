package auction

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/client"
)

// These tests hold the files in docs/monitoring to what real nodes serve.
const (
	manual    = "../../docs/monitoring.md"
	dashboard = "../../docs/monitoring/dashboard.json"
	alerts    = "../../docs/monitoring/alerts.yaml"
	ruleTests = "../../docs/monitoring/alerts_test.yaml"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func get(ctx context.Context, address, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	_, missing := exec.LookPath("promtool")
	launchtest.Need(t, missing)
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", args, err, output)
	}
}

func TestEachAlertFiresWhenItShould(t *testing.T) {
	promtool(t, "", "check", "rules", "--lint-fatal", alerts)
	promtool(t, "", "test", "rules", ruleTests)
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, alerts), -1) {
		if !strings.Contains(read(t, ruleTests), alert[1]) || !strings.Contains(read(t, manual), alert[1]) {
			t.Errorf("%s is not both tested and in the manual", alert[1])
		}
	}
}

func startPair(t *testing.T) (context.Context, *launch.Group, launch.Pair) {
	node, dir := launchtest.Build(t, "./node"), t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	pair, err := group.NewPair("auction", dir, node)
	must(t, err)
	must(t, pair.Start(ctx))
	return ctx, group, pair
}

func TestTheMetricsThatAreNamedAreThoseThatAreServed(t *testing.T) {
	launchtest.Need(t, func() error { _, err := os.Stat("/proc/self/statm"); return err }())
	ctx, _, pair := startPair(t)
	var page string
	must(t, launch.Await(ctx, "a whole scrape", func(ctx context.Context) (err error) {
		if page, err = get(ctx, pair[0].Admin.Address, "/metrics"); err == nil && !strings.Contains(page, "\nauction_lots 0\n") {
			err = fmt.Errorf("got %s", page)
		}
		return err
	}))
	for _, name := range regexp.MustCompile(`\b(tandem|go|process)_\w+`).FindAllString(read(t, dashboard)+read(t, alerts)+read(t, manual), -1) {
		if !regexp.MustCompile(`\b` + name + `[ {]`).MatchString(page) {
			t.Errorf("%s is not served", name)
		}
	}
	for _, served := range regexp.MustCompile(`# TYPE (tandem_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(read(t, manual), served[1]) {
			t.Errorf("%s is not in the manual", served[1])
		}
	}
	promtool(t, page, "check", "metrics")
}

const scrapeConfig = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: tandem-auction
    static_configs: [{targets: [%q, %q]}]
`

type prometheus struct {
	t       *testing.T
	ctx     context.Context
	address string
}

func startPrometheus(ctx context.Context, t *testing.T, group *launch.Group, pair launch.Pair) prometheus {
	rules, err := filepath.Abs(alerts)
	must(t, err)
	addresses, err := group.Addresses(1)
	must(t, err)
	dir := t.TempDir()
	t.Cleanup(group.Close) // before its folder is removed
	config := filepath.Join(dir, "prometheus.yaml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, scrapeConfig, rules, pair[0].Admin.Address, pair[1].Admin.Address), 0o666))
	_, err = group.Start("prometheus", nil, "prometheus", "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", addresses[0], "--log.level", "warn")
	must(t, err)
	return prometheus{t, ctx, addresses[0]}
}

// await waits until each query has a result.
func (p prometheus) await(queries ...string) {
	p.t.Helper()
	for _, query := range queries {
		must(p.t, launch.Await(p.ctx, query, func(ctx context.Context) error {
			var answer struct {
				Data struct{ Result []struct{ Value [2]any } }
			}
			body, err := get(ctx, p.address, "/api/v1/query?query="+url.QueryEscape(query))
			if err == nil && (json.Unmarshal([]byte(body), &answer) != nil ||
				!slices.ContainsFunc(answer.Data.Result, func(r struct{ Value [2]any }) bool { return r.Value[1] != "NaN" })) {
				err = fmt.Errorf("got %s", body)
			}
			return err
		}))
	}
}

func dashboardQueries(t *testing.T) (queries []string) {
	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(read(t, dashboard)), &board))
	variables := strings.NewReplacer("$job", "tandem-auction", "$__rate_interval", "5m")
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func TestPrometheusFollowsAFailover(t *testing.T) {
	_, missing := exec.LookPath("prometheus")
	launchtest.Need(t, missing)
	ctx, group, pair := startPair(t)
	p := startPrometheus(ctx, t, group, pair)
	requests, err := Requests.Dial(ctx, pair.Addresses(), client.Options{})
	must(t, err)
	consign := func() {
		must(t, requests.Send(ctx, &Consign{Title: "a clock", Seconds: 3600}))
		must(t, requests.Send(ctx, &Consign{})) // a dead letter
		must(t, requests.Flush(ctx))
	}
	of := func(n *launch.Node, metric string) string {
		return fmt.Sprintf("%s{instance=%q}", metric, n.Admin.Address)
	}
	p.await(`sum(tandem_paired) == 2`)
	consign()
	p.await(`sum(tandem_messages_total) == 2`, `count(auction_open_lots == 1) == 2`, `count(tandem_dead_letters_waiting == 1) == 2`)
	primary, backup, err := pair.Roles(ctx)
	must(t, err)

	primary.Kill()
	consign()
	must(t, requests.Close(ctx))
	p.await(of(backup, "tandem_messages_total")+" == 2", of(backup, "auction_open_lots")+" == 2", of(backup, "tandem_dead_letters_waiting")+" == 2",
		of(primary, "ALERTS")+` and ALERTS{alertname="TandemNodeDown"}`, `ALERTS{alertname="TandemDeadLetters"}`,
		of(backup, "ALERTS")+` and ALERTS{alertname="TandemUnpaired"}`,
		of(backup, "ALERTS")+` and ALERTS{alertname="TandemPromoted", alertstate="firing"}`)

	must(t, primary.Start())
	p.await(`sum(tandem_paired) == 2`, `absent(ALERTS{alertname!~"TandemPromoted|TandemDeadLetters"})`)
	p.await(dashboardQueries(t)...)
	rules, err := get(ctx, p.address, "/api/v1/rules")
	if healthy := strings.Count(rules, `"health":"ok"`); err != nil || healthy != strings.Count(read(t, alerts), "- alert:") {
		t.Errorf("%d rules are healthy, error %v: %s", healthy, err, rules)
	}
}
